"""Times each question about a profile through Rust, C, Python and the command.

Usage: interfaces.py FOLDER, where FOLDER has release builds of the command and `libwavetally.so`.
It needs a release build of the package, and WAVETALLY_CORPUS. Small inputs are real, but for the
copies. Large ones are synthetic, or the rows of a real file over and over.
"""

import ctypes
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import through_c
from synthetic import write_copies, write_ranks
from timing import best_seconds, seconds_in_rust

import wavetally as wt

LARGE_ROWS = 500_000
REPORT_OPTIONS = {
    "report": [],
    "findings": ["--findings"],
    "panels": ["--panels"],
    "hotspots": [],
    "calls": ["--calls"],
    "copies": ["--copies"],
    "activity": ["--busy"],
}


def repeated(source: Path, folder: Path) -> Path:
    header, *rows = source.read_text().splitlines(keepends=True)
    path = folder / source.name
    path.write_text(header + "".join(rows) * (LARGE_ROWS // len(rows)))
    return path


def cases(folder: Path) -> Iterator[tuple[str, list[Path], list[Path]]]:
    """A feature, its small and its large input, and any second path."""
    corpus = Path(os.environ["WAVETALLY_CORPUS"])
    gemm, decode = corpus / "real/tuning/bf16-gemm", corpus / "real/tuning/llm-decode"
    counters = folder / "counters"
    write_ranks(counters, 1, LARGE_ROWS)
    for feature in ["report", "findings", "compare"]:
        yield feature, [gemm, counters], []
    yield "panels", [corpus / "real/workloads/MI300X_A1", gemm], [corpus / "vendor/panels/gfx942"]
    for feature, source in [
        ("hotspots", corpus / "real/files/v3_pc_sampling_stochastic_debug.csv"),
        ("calls", decode / "decode_hip_api_trace.csv"),
    ]:
        yield feature, [source, repeated(source, folder)], []
    yield "copies", [write_copies(folder, rows) for rows in [100, LARGE_ROWS]], []
    yield "activity", [decode, counters], []
    for output in ["out.parquet", "out.pftrace"]:
        yield "convert", [decode, counters], [folder / output]


def in_python(feature: str, path: Path, *second: Path) -> object:
    run = wt.open(path, device="mi300x")
    if feature == "compare":
        return wt.compare(run, wt.open(path, device="mi300x"))
    return getattr(run, feature)(*second)


def as_command(program: Path, feature: str, path: Path, *second: Path) -> None:
    words: list[str | Path]
    if feature == "convert":
        words = ["convert", path, "--force", "--output"]
    elif feature == "compare":
        words = ["compare", path, path, "--format=csv"]
    else:
        words = ["report", path, "--format=csv", *REPORT_OPTIONS[feature]]
    subprocess.run([program, *words, *second, "--device=mi300x"], check=True, capture_output=True)


def main() -> None:
    warnings.simplefilter("ignore", wt.DiagnosticWarning)
    built = Path(sys.argv[1]).resolve()
    interfaces: dict[str, Callable[..., object]] = {
        "C": partial(through_c.ask, ctypes.CDLL(str(built / "libwavetally.so"))),
        "Python": in_python,
        "the command": partial(as_command, built / "wavetally"),
    }
    with tempfile.TemporaryDirectory() as folder:
        for feature, inputs, second in cases(Path(folder)):
            for size, path in zip(["small", "large"], inputs, strict=True):
                rust = seconds_in_rust(feature, path, *second)
                ratios = [
                    f"{name} {best_seconds(partial(ask, feature, path, *second)) / rust:.2f}"
                    for name, ask in interfaces.items()
                ]
                title = " ".join([feature, *(it.name for it in second)])
                print(f"{title}, {size}: Rust {1e3 * rust:.1f} ms; times that: {', '.join(ratios)}")


if __name__ == "__main__":
    main()
