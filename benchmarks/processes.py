"""Whole processes against their peers, by the wall clock. Unix only, for the peak memory."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks import ncu_input
from benchmarks.inputs import CEILINGS, write_table

HERE = Path(__file__).parent
PEER = "pandas + matplotlib script"


class Cost(NamedTuple):
    seconds: float
    peak_bytes: float


def cost(arguments: Sequence[object]) -> Cost:
    start = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{' '.join(command)} failed")
    return Cost(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))


def race(rounds: int, *commands: Sequence[object]) -> list[Cost]:
    """Medians, with the commands taking turns. The first round only warms the caches."""
    costs = [[cost(command) for command in commands] for _ in range(rounds + 1)][1:]
    return [Cost(*map(statistics.median, zip(*own, strict=True))) for own in zip(*costs, strict=True)]


def rows(folder: Path) -> Iterator[tuple[str, str, float, float]]:
    """Job, peer, roofdesk's cost and the peer's."""

    def plots(rounds: int, kind: str, source: Path) -> list[Cost]:
        ours = ("-m", "roofdesk", "plot", source, *CEILINGS, "-o", folder / "ours.pdf")
        return race(rounds, ours, (HERE / "peer_plot.py", kind, source, folder / "theirs.pdf"))

    ours, theirs = plots(9, "table", write_table(folder / "small.csv", 12))
    yield "`roofdesk plot`, 12 kernels to PDF", PEER, ours.seconds, theirs.seconds

    ncu_input.write(folder / "large.csv")
    ours, theirs = plots(5, "ncu", folder / "large.csv")
    yield "`roofdesk plot`, 500 MB Nsight Compute CSV to PDF", PEER, ours.seconds, theirs.seconds
    yield "The same, peak memory", PEER, ours.peak_bytes, theirs.peak_bytes

    ours, theirs = race(9, *((HERE / "first_paint.py", program) for program in ("roofdesk", "pyqtgraph")))
    yield "Start to a painted window", "empty pyqtgraph window", ours.seconds, theirs.seconds
