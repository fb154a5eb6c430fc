"""Words, in lower case, that give a format away. `registry` loads an importer only for a file that has one of its own.

They are kept apart from the importers, so that opening one format does not load all the others.
"""

NCU_HEADER = ("kernel name", "function name")
NCU_LOG = ("==prof==", "==error==")
NCU_REPORTS = (".ncu-rep", ".ncu-repz", ".nsight-cuprof-report")
NVPROF_HEADER = ("device", "time(%)", "grid x", "invocations")
ROCPROF_HEADER = ("kernel_name", "kernelname")
ADVISOR_NAME_COLUMN = "function call sites and loops"
PERF_ROW = (
    "duration_time", "task-clock", "cycles", "instructions", "fp_", "cas_count", "data_read", "-misses", "l1d", "l2_",
    "<not ", "counter-value",
)  # fmt: skip
