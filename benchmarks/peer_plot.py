"""The script that engineers write today, with pandas and matplotlib: peer_plot.py table|ncu INPUT OUTPUT"""

import sys

import matplotlib

matplotlib.use("Agg")

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

PEAK, BANDWIDTH, LABELLED = 7e12, 830e9, 20


def read_table(path: str) -> pd.DataFrame:
    table = pd.read_csv(path, index_col="kernel")
    return pd.DataFrame({"flops": table.gflop * 1e9, "bytes": table.dram_gb * 1e9, "seconds": table.time_ms / 1e3})


def read_ncu(path: str) -> pd.DataFrame:
    rows = pd.read_csv(path, skiprows=2, thousands=",")
    wide = rows.pivot_table(index=["ID", "Kernel Name"], columns="Metric Name", values="Metric Value")
    weights = {"dadd": 1, "dmul": 1, "dfma": 2, "fadd": 1, "fmul": 1, "ffma": 2, "hadd": 2, "hmul": 2, "hfma": 4}
    launches = {
        "flops": sum(wide[f"sm__sass_thread_inst_executed_op_{op}_pred_on.sum"] * w for op, w in weights.items()),
        "bytes": wide["dram__bytes.sum"],
        "seconds": wide["sm__cycles_elapsed.avg"] / wide["sm__cycles_elapsed.avg.per_second"],
    }
    return pd.DataFrame(launches).groupby("Kernel Name").sum()


def plot(kernels: pd.DataFrame, path: str) -> None:
    _, axes = plt.subplots(figsize=(7, 4.5))
    along = np.logspace(-2, 3, 200)
    axes.loglog(along, np.minimum(PEAK, along * BANDWIDTH), label="roof")
    axes.scatter(kernels.flops / kernels.bytes, kernels.flops / kernels.seconds, label="kernels")
    for name, kernel in kernels.nlargest(LABELLED, "seconds").iterrows():
        axes.annotate(str(name)[:30], (kernel.flops / kernel.bytes, kernel.flops / kernel.seconds))
    axes.set(xlabel="Arithmetic intensity (FLOP/byte)", ylabel="Performance (FLOP/s)")
    axes.grid()
    axes.legend()
    plt.savefig(path)


if __name__ == "__main__":
    kind, source, target = sys.argv[1:]
    plot(read_table(source) if kind == "table" else read_ncu(source), target)
