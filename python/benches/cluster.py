"""Measures parts and a local cluster, on synthetic ranks. Run it on an installed release build."""

import subprocess
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

from distributed import Client, LocalCluster
from synthetic import write_ranks
from timing import best_seconds

import wavetally as wt
from wavetally import _arguments

DISPATCHES = 200
TURNS = 5


def measure(folder: Path, ranks: int, client: Client) -> None:
    run, query = wt.open(folder, device="mi300x"), _arguments.query(None, {})
    dataset = run._dataset
    print(f"{ranks} ranks: list of files {len(dataset.rank_list()) / ranks:.0f} bytes a rank")
    print(f"  open {1e6 * best_seconds(lambda: wt.open(folder)) / ranks:.0f} us a rank")
    read = best_seconds(lambda: dataset.report_part(query, 0, ranks))
    print(f"  read {1e6 * read / ranks:.0f} us a rank")

    size = ranks // 16
    parts = [dataset.report_part(query, first, first + size) for first in range(0, ranks, size)]
    part_bytes = sum(map(len, parts)) / 16
    merge = best_seconds(lambda: dataset.merge_parts(query, parts))
    print(f"  a part of {size} ranks: {part_bytes:.0f} bytes, {part_bytes / size:.0f} a rank")
    print(f"  merging 16 parts: {1e3 * merge:.1f} ms, {1e6 * merge / ranks:.1f} us a rank")

    command = ["wavetally", "report", str(folder), "--device", "mi300x", "--format", "csv"]
    works: list[Callable[[], object]] = [
        lambda: subprocess.run(command, capture_output=True, check=True),
        lambda: wt.open(folder, device="mi300x").report(),
        lambda: wt.open(folder, device="mi300x").report(client=client),
    ]
    # They take turns, so that all meet the same noise.
    turns = [[timeit.timeit(work, number=1) for work in works] for _ in range(TURNS)]
    native, here, there = map(min, zip(*turns, strict=True))
    print(f"  the command {native:.3f} s, Python {here:.3f} s, two workers {there:.3f} s")
    print(f"  two workers take {there / native:.2f} times the command (at most 1.3 for 4,096)")


def main() -> None:
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        for ranks in [256, 4096]:
            with tempfile.TemporaryDirectory() as folder:
                write_ranks(Path(folder), ranks, DISPATCHES)
                measure(Path(folder), ranks, client)


if __name__ == "__main__":
    main()
