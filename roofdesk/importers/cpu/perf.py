"""Linux's `perf stat`. A file is one unnamed kernel, or one for each cgroup."""

import functools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np

from roofdesk.importers.contract import Choice, Imported, NeedsChoice, ReadOptions, kernels_by_id
from roofdesk.importers.counters import Counters, Formula, FormulaTable, counter_names, derive
from roofdesk.importers.cpu import events
from roofdesk.importers.cpu.perf_rows import SUMMARY, Parser, Row, parser_for, plain_row
from roofdesk.importers.cpu.reading import CUT_OFF, Problems, Remedies, answered, answers, counted_run
from roofdesk.importers.numbers import decimal_mark
from roofdesk.importers.source import Source
from roofdesk.model import gaps
from roofdesk.model.hardware import UNSPECIFIED
from roofdesk.model.join import WHOLE_PROGRAM
from roofdesk.model.runs import Kernel, Provenance, Run, new_kernel

_STARTED, _PLAIN_TITLE, _INTERVAL_TITLE = "# started on ", " Performance counter stats for ", " counts unit events"
_TELLTALES = (
    "duration_time", "task-clock", "cycles", "instructions", "fp_", "cas_count", "data_read", "-misses", "l1d", "l2_",
    "<not ", "counter-value",
)  # fmt: skip
_ROW_END = re.compile(r'(?:[A-Za-z}"]|(\W)\s*\1)\s*$')
"""A metric's unit, or the two empty fields in its place."""
_DURATION, _ELAPSED = "duration_time", "time elapsed"
_NAME = re.compile(
    r"(?:(?P<pmu>[\w.]+)/(?P<inner>[^/]*)/|(?P<bare>[^:\[]*?)):?(?P<modifier>(?<=[:/])\w*)?(?: \[(\w+)\])?"
)
_SYNONYMS = {"unc_m_cas_count.rd": "cas_count_read", "unc_m_cas_count.wr": "cas_count_write"}
_SYNONYMS |= {"data_reads": "data_read", "data_writes": "data_write"}
_CONTROLLER_EVENTS = frozenset(_SYNONYMS.values())
_LINES_PER_UNIT = {"": 1.0, "mib": 2**20 / 64}

_INTEL = events.intel_flops()
_INTEL_MIXED = {
    "fp_arith_inst_retired.scalar": (1.0, ("scalar_single", "scalar_double")),
    "fp_arith_inst_retired.4_flops": (4.0, ("128b_packed_single", "256b_packed_double")),
    "fp_arith_inst_retired.8_flops": (8.0, ("256b_packed_single", "512b_packed_double")),
}
_AMD, _AMD_FILLS = "fp_ret_sse_avx_ops.", "ls_any_fills_from_sys.dram_io_all"
_SYSTEM = "in lines of 64 bytes; the whole system"
_ESTIMATE = "a lower bound: no write-backs, and not all prefetches"

_INTEL_EVENTS = "fp_arith_inst_retired.{scalar,128b_packed,256b_packed,512b_packed}_double"
_REMEDIES = Remedies(
    f"no floating-point event was counted. Add -e {_AMD}all on AMD, or on Intel the four events {_INTEL_EVENTS} "
    "(_single for FP32)",
    "add -a -e uncore_imc/cas_count_read/,uncore_imc/cas_count_write/ on Intel, or as an estimate -e cache-misses",
    f"add -e {_DURATION}, or type the time in. The counter time in the file adds up all threads",
)


class _Event(NamedTuple):
    name: str
    """In lower case, without modifiers and the name of its unit of hardware."""
    unit: str
    """Of hardware: "uncore_imc_3"."""
    modifier: str


@dataclass
class _Section:
    """What one command wrote."""

    rows: list[tuple[int, Row]] = field(default_factory=list)
    """With their lines."""
    unreadable: list[tuple[int, str]] = field(default_factory=list)
    cut_at: int | None = None


def sniff(source: Source) -> bool:
    head = source.head
    if (start := _plain_start(head)) is not None and any(map(plain_row, head[start:].split("\n", 9)[1:9])):
        return True
    return _parser(head) is not None


def _plain_start(text: str) -> int | None:
    """Where the line that heads perf's plain output begins. Above it, the program may have printed anything."""
    found = [at for title in (_PLAIN_TITLE, _INTERVAL_TITLE) if (at := text.find(title)) >= 0]
    return text.rfind("\n", 0, min(found)) + 1 if found else None


def _parser(text: str) -> Parser | None:
    """A table could have rows of perf's shape, so a row only counts if it also has one of perf's words."""
    words = ("",) if text.lstrip('"').startswith(_STARTED) else ()
    for word in (*words, *_TELLTALES):
        if (found := text.find(word)) >= 0:
            start = text.rfind("\n", 0, found) + 1
            for line in islice((line for line in text[start : start + 8192].split("\n") if word in line), 8):
                if parser := parser_for(line):
                    return parser
    return None


def read(source: Source, options: ReadOptions) -> Imported:
    sections = [part for section in _sections(source.text(), options) for part in _repeats(section)]
    if not sections:
        raise Problems().nothing_left(source.path, "counts", "Collect them with perf stat -x, -o out.csv -e EVENTS.")
    names = [source.name] if len(sections) == 1 else [f"{source.name} ({n + 1})" for n in range(len(sections))]
    found = [_run(name, section, source, options) for name, section in zip(names, sections, strict=True)]
    return Imported(
        tuple(run for run, _, _ in found),
        kernels_by_id(kernel for _, kernels, _ in found for kernel in kernels),
        choices=tuple({choice.key: choice for _, _, choices in found for choice in choices}.values()),
    )


def _sections(text: str, options: ReadOptions) -> list[_Section]:
    parse = _parser(text) or plain_row
    is_plain = parse is plain_row
    sections = [_Section()]
    lines = text[_plain_start(text) if is_plain else 0 :].split("\n")
    first = text.count("\n") - len(lines) + 2
    for number, line in enumerate(lines, first):
        if number % 4096 == 0:
            options.progress((number - first) / len(lines))
        is_last = number - first == len(lines) - 1
        # After intervals, a title heads their summary.
        if line.startswith(_STARTED) or (line.startswith(_PLAIN_TITLE) and not _has_intervals(sections[-1])):
            sections.append(_Section())
        elif (row := parse(line)) and not (is_last and is_plain and row.event != _ELAPSED):
            sections[-1].rows.append((number, row))
            if is_last and not is_plain and not _ROW_END.search(line):
                sections[-1].cut_at = number
        elif is_last and line.strip(' ,;"') and not line.startswith("#"):
            sections[-1].cut_at = number
        elif not line.startswith("#"):
            sections[-1].unreadable.append((number, line))
    return [section for section in sections if section.rows]


def _has_intervals(section: _Section) -> bool:
    return bool(section.rows and section.rows[0][1].stamp)


def _repeats(section: _Section) -> list[_Section]:
    """Output that was appended without a heading: the same rows, in the same order, again."""
    keys = [(row.place, row.event, row.cgroup) for _, row in section.rows]
    starts = [index for index, key in enumerate(keys) if key == keys[0]]
    stamps = [_seconds(section.rows[index][1].stamp) for index in starts]
    if _has_intervals(section):
        starts = [at for at, now, then in zip(starts, stamps, [math.inf, *stamps], strict=False) if now < then] or [0]
    elif len(starts) < 2 or any(key != keys[index % starts[1]] for index, key in enumerate(keys)):
        return [section]
    parts = [_Section(section.rows[start:end]) for start, end in zip(starts, [*starts[1:], None], strict=True)]
    for part, following in zip(parts, [*parts[1:], None], strict=True):
        start, end = 0 if part is parts[0] else part.rows[0][0], following.rows[0][0] if following else math.inf
        part.unreadable = [(number, line) for number, line in section.unreadable if start <= number < end]
    parts[-1].cut_at = section.cut_at
    return parts


def _seconds(stamp: str) -> float:
    try:
        return float(stamp.replace(",", "."))
    except ValueError:
        return math.nan


@functools.lru_cache(maxsize=1024)
def _event(text: str) -> _Event:
    found = _NAME.fullmatch(text.lower())
    if not found:
        return _Event(text.lower(), "", "")
    name, _, modifier = (found["bare"] or found["inner"] or "").partition(":")
    unit = found["pmu"] or found[5] or ""
    return _Event(_SYNONYMS.get(name, name), "" if unit == "cpu" else unit, modifier or found["modifier"] or "")


def _whole_rows(section: _Section) -> tuple[list[tuple[int, Row]], bool]:
    """The rows to add up, without summaries or an unfinished interval, and whether events may be lost to a cut."""
    rows = [(line, row) for line, row in section.rows if row.stamp not in ("", SUMMARY)]
    if not rows:
        return section.rows, section.cut_at is not None
    first, last = rows[0][1].stamp, rows[-1][1].stamp
    if first == last:
        return rows, section.cut_at is not None
    sizes = Counter(row.stamp for _, row in rows)
    # Threads come and go between intervals; CPUs and events do not.
    by_thread = any(row.place and not re.match(r"(CPU|S|N)?\d", row.place) for _, row in rows[: sizes[first]])
    seen = [{row.event for _, row in part} for part in (rows[: sizes[first]], rows[-sizes[last] :])]
    if (section.cut_at is not None or seen[0] - seen[1]) if by_thread else sizes[last] < sizes[first]:
        rows = rows[: -sizes[last]]
    return rows, False


def _totals(rows: Sequence[tuple[int, Row]], problems: Problems) -> dict[str, dict[str, float]]:
    """By cgroup and event: the sum over intervals, CPUs and memory controllers. NaN where a value was bad."""
    decimal = decimal_mark(row.value for _, row in rows[:1000])
    cells: dict[tuple[str, _Event], dict[tuple[str, str], float]] = defaultdict(dict)
    for line, row in rows:
        event = _event(row.event)
        if event.name not in _USED or row.value.startswith("<not"):
            continue
        scale = _LINES_PER_UNIT.get(row.unit.lower(), math.nan) if event.name in _CONTROLLER_EVENTS else 1.0
        if math.isnan(scale):
            problems.add(line, f"{row.unit!r} is no unit of {row.event}")
        value = math.nan if math.isnan(scale) else problems.required(row.value, line, row.event, scale, decimal)
        # An event that is in two groups is printed twice, and the wall clock is the same on every CPU.
        cells[row.cgroup, event].setdefault((row.stamp, "" if event.name == _DURATION else row.place), value)
    shares: dict[tuple[str, str], dict[_Event, float]] = defaultdict(dict)
    for (cgroup, event), values in cells.items():
        shares[cgroup, event.name][event] = sum(values.values())
    totals: dict[str, dict[str, float]] = {row.cgroup: {} for _, row in rows}
    for (cgroup, name), parts in shares.items():
        # Each kind of core is scaled up to the whole run, so the two cannot be added.
        parts = {event: total for event, total in parts.items() if event.unit != "cpu_atom"} or parts
        whole = [total for event, total in parts.items() if not event.modifier and not event.unit[-1:].isdigit()]
        totals[cgroup][name] = whole[0] if whole else sum(parts.values())
    return totals


def _run(name: str, section: _Section, source: Source, options: ReadOptions) -> tuple[Run, list[Kernel], list[Choice]]:
    problems = Problems()
    rows, may_lack_events = _whole_rows(section)
    totals = _totals(rows, problems)
    spoiled = set(_spoiled(section, rows[-1][1], may_lack_events, problems))
    # Events outside any cgroup, such as the clock, hold for all of them.
    common = totals.pop("", {}) if len(totals) > 1 else {}
    present = {event for counts in (common, *totals.values()) for event in counts} | spoiled
    counters = {
        event: np.array([math.nan if event in spoiled else (common | c).get(event, math.nan) for c in totals.values()])
        for event in present
    }
    choices = _arm_choices(counters, source, options)
    families = _flop_families(present, int(answers(choices).get("sve", 128)))
    table = _formulas(families, present, int(answers(choices).get("line", 64)), whole_sums=may_lack_events)
    derived = derive(table, counters)
    columns, formulas = dict(derived.columns), dict(derived.formulas)
    if (end := _seconds(rows[-1][1].stamp)) > 0:
        columns["seconds"], formulas["seconds"] = np.full(len(totals), end), "the end of the last interval"

    used = {event for formula in derived.used.values() for event in formula.needs}
    notices = [*problems.notices, *_doubts(rows, used, families, present)]
    if _ESTIMATE in formulas.get("DRAM", ""):
        notices.append("The DRAM bytes are estimated from cache misses, which leave out write-backs and prefetches.")
    if not any(op_class in columns for op_class in ("FP64", "FP32", UNSPECIFIED)) and families:
        notices.append(f"{gaps.NO_WORK}: a term of their sum is missing or unreadable.")
    kernels = [new_kernel(cgroup if len(totals) > 1 else WHOLE_PROGRAM) for cgroup in totals]
    is_amd = any(event.startswith(_AMD) for event in present)
    remedies = _REMEDIES._replace(traffic=f"as an estimate, add -e {_AMD_FILLS}") if is_amd else _REMEDIES
    provenance = Provenance("perf stat", (source.path.name,), "", formulas, tuple(notices), answers(choices))
    return counted_run(name, kernels, columns, provenance, remedies), kernels, choices


def _spoiled(section: _Section, last: Row, may_lack_events: bool, problems: Problems) -> Iterator[str]:
    """The events whose sums lack a row that could not be read."""
    for number, line in section.unreadable:
        for name in _USED.intersection(re.findall(r"[\w.-]+", line.lower())):
            if "<not " not in line and " -e " not in line:  # A log may also hold the command.
                problems.add(number, f"the row of {name} is damaged")
                yield name
    if section.cut_at is not None:
        problems.add(section.cut_at, CUT_OFF)
    if may_lack_events and (last.place or _event(last.event).unit[-1:].isdigit()):
        yield _event(last.event).name
        if _event(last.event).name in _CONTROLLER_EVENTS:
            yield from _CONTROLLER_EVENTS


def _arm_choices(counters: Counters, source: Source, options: ReadOptions) -> list[Choice]:
    choices = []
    if any(name.endswith("scale_ops_spec") and (column > 0).any() for name, column in counters.items()):
        widths = {"128": "128 bits (Grace)", "256": "256 bits", "512": "512 bits (A64FX)"}
        choices.append(answered(Choice("sve", "How wide are this CPU's SVE vectors?", widths), source, options))
        if choices[0].chosen is None:
            raise NeedsChoice(source.path, "its SVE operations are counted per 128 bits of vector", choices[0])
    if "l1d_cache_refill" in counters:
        choices.append(events.line_size(source, options, "A64FX" if answers(choices).get("sve") == "512" else ""))
    return choices


def _all_flop_families(sve_bits: int) -> Iterator[dict[str, events.Weights]]:
    """Each way of counting FLOPs, by precision. Those that are more likely to be whole come first."""

    def amd(prefix: str, *names: str) -> events.Weights:
        return {f"{_AMD}{prefix}{name}_flops": 1.0 for name in names}

    def arm(infix: str) -> events.Weights:
        return {f"fp_{infix}fixed_ops_spec": 1.0, f"fp_{infix}scale_ops_spec": sve_bits / 128}

    yield _INTEL
    yield {op: amd(p, "add_sub", "mult", "div", "mult_add") for op, p in (("FP64", "dp_"), ("FP32", "sp_"))}
    yield {op: amd("", f"scalar_{p}", f"packed_{p}") for op, p in (("FP64", "double"), ("FP32", "single"))}
    yield {op: arm(infix) for op, infix in (("FP64", "dp_"), ("FP32", "sp_"), ("FP16", "hp_"))}
    yield {UNSPECIFIED: {f"{_AMD}all": 1.0}}
    yield {UNSPECIFIED: amd("", "add_sub", "mult", "div", "mac")}
    yield {UNSPECIFIED: arm("")}


def _flop_families(present: Collection[str], sve_bits: int) -> dict[str, events.Weights]:
    """One way of counting, never two: the first whose sums are whole, or else the first that has any terms."""
    candidates = [
        measured
        for family in _all_flop_families(sve_bits)
        if (measured := {op: terms for op, terms in family.items() if any(name in present for name in terms)})
    ]
    whole = (family for family in candidates if all(name in present for terms in family.values() for name in terms))
    chosen = dict(next(whole, candidates[0] if candidates else {}))
    mixed = {
        name: weight
        for name, (weight, parts) in _INTEL_MIXED.items()
        if not any(f"fp_arith_inst_retired.{part}" in present for part in parts)
    }
    if any(name in present for name in mixed):
        covered = {part for name in mixed if name in present for part in _INTEL_MIXED[name][1]}
        chosen = {
            op_class: {name: weight for name, weight in terms.items() if name.partition(".")[2] not in covered}
            for op_class, terms in _INTEL.items()
        }
        chosen[UNSPECIFIED] = {name: weight for name, weight in mixed.items() if name in present}
    return chosen


def _formulas(
    families: Mapping[str, events.Weights], present: Collection[str], line: int, *, whole_sums: bool
) -> FormulaTable:
    work = {
        op_class: [Formula(terms)] if whole_sums else events.sum_of_present(terms, present)
        for op_class, terms in families.items()
    }
    return work | {
        "seconds": [Formula({_DURATION: 1}, 1e-9), Formula({_ELAPSED: 1})],
        "L2": [
            Formula({"l1d.replacement": 1}, 64, note="no write-backs"),
            Formula({"l2_request_g1.all_no_prefetch": 1}, 64, note="no prefetches"),
            Formula({"l1d_cache_refill": 1, "l1d_cache_wb": 1}, line),
        ],
        "L3": [Formula({"l2_lines_in.all": 1, "l2_trans.l2_wb": 1}, 64)],
        "DRAM": [
            Formula({"cas_count_read": 1, "cas_count_write": 1}, 64, note=_SYSTEM),
            Formula({"data_read": 1, "data_write": 1}, 64, note=_SYSTEM),
            Formula({"llc-load-misses": 1, "llc-store-misses": 1}, 64, note=_ESTIMATE),
            Formula({_AMD_FILLS: 1}, 64, note=_ESTIMATE),
            # On AMD and Arm, perf's cache-misses are those of an inner cache.
            *([Formula({"cache-misses": 1}, 64, note=_ESTIMATE)] if not _is_other_vendor(present) else []),
        ],
    }


def _is_other_vendor(present: Collection[str]) -> bool:
    return any(name.startswith((_AMD, "l2_request_g1", "l1d_cache")) or name.endswith("_spec") for name in present)


_USED = frozenset(counter_names(_formulas({}, (), 64, whole_sums=False))).union(
    _INTEL_MIXED, *(terms for family in _all_flop_families(128) for terms in family.values())
)


def _doubts(
    rows: Sequence[tuple[int, Row]], used: Collection[str], families: Mapping[str, events.Weights], present: set[str]
) -> Iterator[str]:
    unsupported = {_event(row.event).name for _, row in rows if row.value == "<not supported>"}
    units = {_event(row.event).unit for _, row in rows if row.value[:1] in tuple("123456789")}
    if "cpu_core" in units:  # Hybrid CPUs have no AVX-512.
        unsupported |= {name for name in _USED if "512b" in name}
    if UNSPECIFIED in families and len(families) > 1:
        used = {*used, *(name for terms in families.values() for name in terms)}
    yield from events.uncounted_terms(families.values(), present | unsupported, used)
    if "cpu_atom" in units and used:
        yield "Efficiency cores ran part of the work, and their counts are left out. Pin the program with taskset."
    percentages = {row.running for _, row in rows if _event(row.event).name in used and row.value != "<not supported>"}
    if (lowest := min((value for text in percentages if (value := _seconds(text)) >= 0), default=100)) < 99:
        yield f"Some counters ran for only {lowest:.0f}% of the time, so perf has extrapolated their counts."
