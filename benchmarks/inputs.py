"""Seeded, synthetic inputs."""

from pathlib import Path

import numpy as np

CEILINGS = ("--ceiling", "FP64=7 TFLOP/s", "--ceiling", "FP32=14 TFLOP/s", "--ceiling", "DRAM=830 GB/s")


def write_table(path: Path, rows: int, seed: int = 0) -> Path:
    """Kernels under the roofs of `CEILINGS`."""
    random = np.random.default_rng(seed)
    gigabytes = 10 ** random.uniform(-1, 2, rows)
    gflop = gigabytes * 10 ** random.uniform(-1.2, 1.8, rows)
    milliseconds = np.maximum(gflop / 7, gigabytes / 0.83) / random.uniform(0.1, 0.9, rows)
    columns = enumerate(zip(milliseconds, gflop, gigabytes, strict=True))
    lines = (f"kernel_{row},FP64,{time:.6g},{work:.6g},{moved:.6g}\n" for row, (time, work, moved) in columns)
    path.write_text("kernel,precision,time_ms,gflop,dram_gb\n" + "".join(lines))
    return path
