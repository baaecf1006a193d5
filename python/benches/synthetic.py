"""Synthetic profiles for the benchmarks, in rocprofv3's CSV."""

import random
from pathlib import Path

KERNELS = 20
COUNTERS = ["TCC_HIT", "TCC_MISS", "SQ_WAVES", "GRBM_GUI_ACTIVE"]
HEADER = (
    "Dispatch_Id,Agent_Id,Queue_Id,Process_Id,Grid_Size,Kernel_Name,Workgroup_Size,"
    "Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp\n"
)


def write_ranks(folder: Path, ranks: int, dispatches: int) -> None:
    folder.mkdir(exist_ok=True)
    numbers = random.Random(1)
    for process in range(10_000, 10_000 + ranks):
        lines = [HEADER]
        for number in range(1, dispatches + 1):
            launch = f"{number},2,1,{process},4096,kernel_{number % KERNELS},64"
            times = f"{number * 10**6},{number * 10**6 + numbers.randint(90_000, 110_000)}"
            lines += [f"{launch},{name},{numbers.getrandbits(20)},{times}\n" for name in COUNTERS]
        (folder / f"{process}_counter_collection.csv").write_text("".join(lines))


def write_copies(folder: Path, copies: int) -> Path:
    lines = ["Kind,Direction,Correlation_Id,Start_Timestamp,End_Timestamp\n"]
    for number in range(1, copies + 1):
        direction = "HOST_TO_DEVICE" if number % 3 else "DEVICE_TO_HOST"
        times = f"{number * 10**6},{number * 10**6 + 20_000 + number % 999}"
        lines.append(f"MEMORY_COPY,MEMORY_COPY_{direction},{number},{times}\n")
    path = folder / f"{copies}_memory_copy_trace.csv"
    path.write_text("".join(lines))
    return path
