"""Formulas for hardware events, under the names that perf and PAPI give them.

The weights are those of LIKWID's performance groups (RRZE), Intel's perfmon tables and Linux's pmu-events.
"""

from collections.abc import Callable, Collection

from roofdesk.importers.contract import Choice, ReadOptions
from roofdesk.importers.counters import Formula, FormulaTable
from roofdesk.importers.cpu.reading import answered
from roofdesk.importers.source import Source
from roofdesk.model.hardware import UNSPECIFIED

Weights = dict[str, float]

_LINE_SIZES = {"64": "64 bytes (x86, most Arm)", "128": "128 bytes (POWER)", "256": "256 bytes (A64FX)"}
_A64FX_LINE = 256


def intel_flops(spell: Callable[[str], str] = str) -> dict[str, Weights]:
    """By precision: FLOPs per event, for each vector width. A fused multiply-add raises its event twice."""
    return {
        precision: {
            spell(f"fp_arith_inst_retired.scalar_{word}"): 1.0,
            **{spell(f"fp_arith_inst_retired.{bits}b_packed_{word}"): bits / size for bits in (128, 256, 512)},
        }
        for precision, word, size in (("FP64", "double", 64), ("FP32", "single", 32))
    }


def sum_of_present(weights: Weights, present: Collection[str], note: str = "") -> list[Formula]:
    """The sum of those terms that were measured. `uncounted_terms` tells the user of the others."""
    terms = {name: weight for name, weight in weights.items() if name in present}
    return [Formula(terms, note=note)] if terms else []


def uncounted_terms(families: Collection[Weights], accounted_for: Collection[str], used: Collection[str]) -> list[str]:
    """A notice, if a sum of FLOPs that was used lacks some of its terms."""
    partial = [weights for weights in families if any(name in used for name in weights)]
    absent = [name for weights in partial for name in weights if name not in accounted_for]
    if not absent:
        return []
    proviso = " if the program uses AVX-512" if all("512" in name for name in absent) else ""
    return [f"The FLOP count is too low{proviso}: also collect {','.join(absent)}."]


def line_size(source: Source, options: ReadOptions, cpu: str) -> Choice:
    """The size of a cache line, which no file states. There is only one answer on x86."""
    is_x86 = any(vendor in cpu.lower() for vendor in ("intel", "amd"))
    likely = "256" if "a64fx" in cpu.lower() else "128" if "power" in cpu.lower() else "64"
    if is_x86:
        return Choice("line", "", {likely: _LINE_SIZES[likely]}, likely)
    return answered(Choice("line", "How long is a cache line?", _LINE_SIZES, likely), source, options)


PAPI_WORK = {"FP64": "PAPI_DP_OPS", "FP32": "PAPI_SP_OPS", UNSPECIFIED: "PAPI_FP_OPS"}
PAPI_MISSES = (("PAPI_L1_TCM", "PAPI_L1_DCM"), ("PAPI_L2_TCM", "PAPI_L2_DCM"), ("PAPI_L3_TCM", "PAPI_L3_DCM"))


def papi_formulas(present: Collection[str], line: int) -> FormulaTable:
    """The misses of one cache are the traffic of the next."""
    by_precision = PAPI_WORK["FP64"] in present or PAPI_WORK["FP32"] in present
    work = {
        op_class: [Formula({event: 1})]
        for op_class, event in PAPI_WORK.items()
        if (op_class != UNSPECIFIED) == by_precision
    }
    levels = ("L2", "DRAM") if line == _A64FX_LINE else ("L2", "L3", "DRAM")  # The A64FX has no L3.
    return work | {
        level: [Formula({event: 1}, line, note="a lower bound: no write-backs") for event in events]
        for level, events in zip(levels, PAPI_MISSES, strict=False)
    }
