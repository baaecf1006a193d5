"""Times work here, and the same work in Rust."""

import subprocess
import timeit
from collections.abc import Callable
from pathlib import Path


def best_seconds(work: Callable[[], object], calls: int = 1) -> float:
    return min(timeit.repeat(work, number=calls, repeat=9)) / calls


def seconds_in_rust(feature: str, *paths: Path) -> float:
    """The best time of `in_rust.rs`, which cargo builds if need be."""
    command = ["cargo", "bench", "--quiet", "--workspace", "--bench", "in_rust", "--", feature]
    command += [str(path.resolve()) for path in paths]
    return float(subprocess.check_output(command, cwd=Path(__file__).parent))
