"""Measures the import and `Evaluator`. Run it on an installed release build."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from timing import best_seconds, seconds_in_rust

import wavetally as wt

ROWS = 200_000


def import_seconds(module: str) -> float:
    """The least time of importing `module` in a new process that has imported NumPy."""
    script = (
        f"import numpy, time; start = time.perf_counter(); import {module}; "
        "print(time.perf_counter() - start)"
    )
    return min(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(9))


def hit_rate_by_hand(buffers: NDArray[np.uint64]) -> NDArray[np.float64]:
    counts = buffers[:, :256].reshape(-1, 8, 2, 16)
    hits, misses = counts[:, :, 0].sum(axis=(1, 2)), counts[:, :, 1].sum(axis=(1, 2))
    return np.asarray(100 * hits / (hits + misses))


def main() -> None:
    print(f"import, after NumPy: {1e3 * import_seconds('wavetally'):.1f} ms (at most 20)")

    evaluator = wt.Evaluator("mi300x", ["TCC_HIT", "TCC_MISS"], ["l2_hit_rate"])
    buffers = np.random.default_rng(1).integers(1, 1000, (ROWS, evaluator.slots), dtype=np.uint64)
    for name, one in [("one buffer", buffers[0]), ("an array of one row", buffers[:1])]:
        seconds = best_seconds(partial(evaluator.evaluate, one), 5000)
        print(f"{name}: {1e6 * seconds:.2f} us (at most 1.5)")
    assert np.array_equal(evaluator.evaluate(buffers)["l2_hit_rate"], hit_rate_by_hand(buffers))
    for rows in [100, 10_000, ROWS]:
        ours = best_seconds(partial(evaluator.evaluate, buffers[:rows]))
        times = best_seconds(partial(hit_rate_by_hand, buffers[:rows])) / ours
        print(f"{rows} rows: {1e9 * ours / rows:.0f} ns each, {times:.1f} times NumPy (at least 5)")

    with tempfile.TemporaryDirectory() as folder:
        raw = Path(folder, "buffers")
        buffers.tofile(raw)
        rust = seconds_in_rust("evaluate", raw)
    ours = best_seconds(partial(evaluator.evaluate, buffers))
    print(f"{ROWS} rows: {ours / rust:.2f} times Rust (at most 1.1)")


if __name__ == "__main__":
    main()
