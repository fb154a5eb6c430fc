"""Intel Advisor's survey, and its report of roofs."""

import io
import math
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from roofdesk.importers.contract import Choice, Imported, ReadOptions, kernels_by_id
from roofdesk.importers.cpu.reading import (
    CUT_OFF,
    Problems,
    Remedies,
    answered,
    distinct_kernels,
    measured_machine,
    ungrouped_decimal_mark,
)
from roofdesk.importers.delimited import Header, Row, UnclosedQuote, find_header, read_rows
from roofdesk.importers.source import Source
from roofdesk.model import hardware
from roofdesk.model.machines import Ceiling
from roofdesk.model.phrases import counted
from roofdesk.model.runs import Entry, Provenance, Run

_NAME, _TYPES, _CHILD, _WORK = "function call sites and loops", "data types", "[child]-", "work"
_COLUMNS = {
    "seconds": ("Self Elapsed Time", "Elapsed Time"),
    _WORK: ("Self GFLOP", "GFLOP"),
    "L1": ("Self Memory GB", "Self L1 GB", "L1 GB"),
    **{level: (f"Self {level} GB",) for level in ("L2", "L3", "DRAM")},
}
_COLLECT = "advisor --collect=roofline --enable-cache-simulation"
_REMEDIES = Remedies(
    f"run {_COLLECT}, and report with --show-all-columns",
    f"run {_COLLECT}, and report with --show-all-columns",
    "the column Self Elapsed Time is missing. Report with --show-all-columns",
)

_ROOF_WORDS = re.compile(r"(?:DRAM|L[123]) Bandwidth|(?:Add|FMA) Peak", re.IGNORECASE)
_PLAIN_ROOF = re.compile(r"(?P<name>\w[^,;|]*?)[ \t]+(?P<rate>\S+)[ \t]+(?P<kind>memory|compute)\b", re.IGNORECASE)
_SCOPE = re.compile(r"\s*\((single[ -]\w+)\)", re.IGNORECASE)
_SCOPES = {"all": "all cores", "single-threaded": "one thread", "single-node": "one NUMA node"}


class _Loop(NamedTuple):
    name: str
    op_class: str
    values: dict[str, float]
    """By key of `_COLUMNS`, where known."""


def sniff(source: Source) -> bool:
    return (
        _survey_header(source) is not None or next(_roof_rows(source, source.head[:8192], Problems()), None) is not None
    )


def read(source: Source, options: ReadOptions) -> Imported:
    header = _survey_header(source)
    return _read_survey(source, header, options) if header else _read_roofs(source, options)


def _survey_header(source: Source) -> Header | None:
    head = source.head[:65536]
    return find_header(head, lambda cells: _NAME in map(str.lower, cells)) if _NAME in head.lower() else None


def _rows(source: Source, text: str, header: Header, last_used: int, problems: Problems) -> Iterator[Row]:
    """The rows whose cells line up with the header, and are whole as far as the last column that is used."""
    width = max(index for index, title in enumerate(header.cells) if title) + 1
    last_line = text.count("\n") + 1
    try:
        for row in read_rows(source.path, io.StringIO(text), header.delimiter, after_line=header.line):
            if row.line == last_line and not text.endswith('"') and len(row.cells) <= last_used + 1:
                problems.add(row.line, CUT_OFF)
            elif any(row.cells[width:]) or len(row.cells) <= last_used:
                problems.add(row.line, f"it has {counted(len(row.cells), 'cell')}, but the header has {width}")
            else:
                yield row
    except UnclosedQuote as error:
        problems.add(error.line or last_line, CUT_OFF)


def _read_survey(source: Source, header: Header, options: ReadOptions) -> Imported:
    problems = Problems()
    position = {title.lower(): index for index, title in reversed(list(enumerate(header.cells)))}
    titles = {key: next((t for t in choices if t.lower() in position), "") for key, choices in _COLUMNS.items()}
    columns = {key: position[title.lower()] for key, title in titles.items() if title}
    rows: list[Row] = []
    text = source.text()
    for row in _rows(source, text, header, max(position[_NAME], position.get(_TYPES, 0), *columns.values()), problems):
        if len(rows) % 1024 == 0:
            options.progress(min(1.0, len(rows) * sum(map(len, row.cells)) / len(text)))
        rows.append(row)
    decimal = ungrouped_decimal_mark([row.cells[at] for row in rows for at in columns.values()])
    loops = []
    for line, cells in rows:
        values = {
            key: problems.amount(cells[at], line, titles[key], 1e9, decimal)
            if key != "seconds"
            # With its unit, a time is text to a spreadsheet, which leaves its decimal mark as it was.
            else problems.amount(cells[at].removesuffix("s").replace(",", "."), line, titles[key])
            for key, at in columns.items()
            if not cells[at].startswith("<")  # Below what Advisor resolves, so unknown.
        }
        types = cells[position[_TYPES]] if _TYPES in position else ""
        known = {key: value for key, value in values.items() if not math.isnan(value)}
        loops.append(_Loop(cells[position[_NAME]], _precision(types), known))

    # A survey without FLOPs or times still has something to be joined with.
    needed = [key for key in ("seconds", _WORK) if any(loop.values.get(key) for loop in loops)]
    kept, skipped = _usable_loops(loops, needed)
    if not kept or not needed:
        raise problems.nothing_left(source.path, "loop with FLOPs or a time", f"To collect them, {_REMEDIES.work}.")
    kernels = distinct_kernels([loop.name.removeprefix(_CHILD) for loop in kept])
    entries = {kernel.id: _entry(loop) for kernel, loop in zip(kernels, kept, strict=True)}
    resources = dict.fromkeys(resource for entry in entries.values() for resource in entry.amounts)
    formulas = {r: f"1e9 × {titles[r if hardware.is_level(r) else _WORK]}" for r in resources}
    formulas |= {"seconds": titles["seconds"]} if "seconds" in needed else {}
    notices = [*_REMEDIES.notices(formulas), *problems.notices]
    if skipped:
        notices.append(f"Left out: {counted(skipped, 'row')} without FLOPs or elapsed time.")
    provenance = Provenance("Intel Advisor", (source.path.name,), formulas=formulas, notices=tuple(notices))
    return Imported((Run(source.name, entries=entries, provenance=provenance),), kernels_by_id(kernels))


def _precision(data_types: str) -> str:
    """Advisor counts FLOPs of all precisions together, so only a loop with one floating-point type has a known one."""
    widths = set(re.findall(r"\bFloat(32|64)\b|(\bB?Float\d+)", data_types))
    only = widths.pop()[0] if len(widths) == 1 else ""
    return f"FP{only}" if only else hardware.UNSPECIFIED


def _usable_loops(loops: list[_Loop], needed: list[str]) -> tuple[list[_Loop], int]:
    """Those that have the `needed` values, and how many lack them. A parent with values is the sum of its children."""
    kept, skipped, parent_counts = [], 0, False
    for loop, following in zip(loops, [*loops[1:], None], strict=False):
        is_child, is_usable = loop.name.startswith(_CHILD), all(loop.values.get(key) for key in needed)
        if not is_child:
            parent_counts = is_usable
        elif parent_counts:
            continue
        if is_usable:
            kept.append(loop)
        elif is_child or not (following and following.name.startswith(_CHILD)):
            skipped += 1
    return kept, skipped


def _entry(loop: _Loop) -> Entry:
    amounts = {level: value for level, value in loop.values.items() if hardware.is_level(level)}
    work = {loop.op_class: loop.values[_WORK]} if loop.values.get(_WORK) else {}
    return Entry("counted", work | amounts, loop.values.get("seconds") or None)


def _roof_rows(source: Source, text: str, problems: Problems) -> Iterator[tuple[int, Mapping[str, str]]]:
    """Each roof's line, name, rate and kind, from the CSV or the plain report."""
    if not _ROOF_WORDS.search(text):
        return
    keys = {"name": "name", "rate": "bandwidth", "kind": "type"}
    header = find_header(text, lambda cells: set(keys.values()) <= set(map(str.lower, cells)))
    if header is None:
        for number, line in enumerate(text.split("\n"), 1):
            if found := _PLAIN_ROOF.match(line.strip()[:200]):
                yield number, found.groupdict()
        return
    position = {key: [cell.lower() for cell in header.cells].index(title) for key, title in keys.items()}
    for row in _rows(source, text, header, max(position["name"], position["rate"]), problems):
        yield row.line, {key: "".join(row.cells[index : index + 1]) for key, index in position.items()}


def _read_roofs(source: Source, options: ReadOptions) -> Imported:
    problems = Problems()
    scopes: dict[str, list[Ceiling]] = {"all": []}
    for line, roof in _roof_rows(source, source.text(), problems):
        name, scope = _SCOPE.sub("", roof["name"]), _SCOPE.search(roof["name"])
        rate = problems.required(roof["rate"], line, name)
        meaning = _memory_roof(name) if "bandwidth" in name.lower() else _compute_roof(name)
        if meaning is None:
            problems.add(line, f"{name[:40]!r} is no roof that roofdesk knows")
        elif rate > 0:
            resource, variant, label = meaning
            ceiling = Ceiling(resource, rate, variant, label, "measured", f"Intel Advisor: {roof['name']}")
            scopes.setdefault(scope[1].lower().replace(" ", "-") if scope else "all", []).append(ceiling)
    offered = {scope: _SCOPES.get(scope, scope) for scope, ceilings in scopes.items() if ceilings}
    choice = answered(Choice("scope", "Which roofs?", offered, next(iter(offered), None)), source, options)
    scope_name = offered.get(choice.chosen or "", "")
    return measured_machine(source, scopes[choice.chosen or "all"], problems, scope=scope_name, choice=choice)


def _memory_roof(name: str) -> tuple[str, str, str] | None:
    """Its resource, variant and label."""
    for word in name.split():
        if level := hardware.find_level(word):
            return level, "scalar" if "scalar" in name.lower() else "", "" if word.upper() == level else word
    return None


def _compute_roof(name: str) -> tuple[str, str, str] | None:
    words = name.lower().split()
    precision = hardware.find_op_class(words[0]) if words else None
    if "scalar" in words:
        # As a ceiling of unspecified precision, it would become the bound of every loop that has none.
        return precision or ("INT64" if words[0] == "integer" else "FP64"), "scalar", ""
    if precision is None:
        return None
    if "tile" in words:
        return hardware.precision_of(precision) + hardware.TENSOR, "", ""
    return precision, "no FMA" if "add" in words and not hardware.is_integer(precision) else "", ""
