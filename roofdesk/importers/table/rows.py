"""Which rows are kernels, and what tells those of one name apart."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from roofdesk.errors import ReadError
from roofdesk.importers import numbers
from roofdesk.importers.table.cells import Cells, holds_number
from roofdesk.importers.table.layout import Table, name_lines
from roofdesk.importers.table.mapping import MEASUREMENTS
from roofdesk.importers.table.titles import Title
from roofdesk.model import hardware
from roofdesk.model.runs import Kernel, new_kernel

_TOTAL = re.compile(r"(grand |sub-? ?)?totals?\b[ :]*(\(.*\)|all.*)?", re.IGNORECASE).fullmatch
_SUMMARY = re.compile(r"(|sum|summe|gesamt|all|overall|average|avg|(geo)?mean|median|Σ)[ :.]*", re.IGNORECASE).fullmatch


def without_asides(table: Table, titles: Mapping[Cells, Title]) -> Table:
    """The table without its totals, notes and commented rows, each of which is reported."""
    measured = [column for column, title in titles.items() if title.use.meaning in MEASUREMENTS]
    if not measured:
        return table
    named = next((column for column, title in titles.items() if title.use.meaning == "name"), table.columns[0])
    count = len(table.lines)
    filled = sum(np.array([cell[:1].isdigit() or holds_number(cell) for cell in c.texts], np.int32) for c in measured)
    assert isinstance(filled, np.ndarray)
    notes = [row for row in np.flatnonzero(filled == 0).tolist() if not _is_unmeasured_kernel(table, measured, row)]
    first = table.columns[0].texts
    notes += [
        row for row in range(count) if first[row][:1] == "#" and not re.match(r"#(\d+|N/A|[A-Z/0]+[!?])$", first[row])
    ]
    # A footer such as "Peak GFLOP/s, 200" stands apart from the table and fills one column.
    start = count
    while start > 1 and filled[start - 1] <= 1 < filled.max():
        start -= 1
    notes += range(
        next((row for row in range(start, count) if table.lines[row] > table.lines[row - 1] + 1), count), count
    )
    suspects = {name for name in set(named.texts) if len(name) < 30 and (_TOTAL(name) or _SUMMARY(name))}
    totals: list[int] = []
    for row in (
        [row for row, name in enumerate(named.texts) if name in suspects and filled[row]][-200:] if suspects else ()
    ):
        if (_TOTAL(named.texts[row]) and count > 2) or _sums_up(measured, row, totals):
            totals.append(row)
    notices = [
        f"{name_lines(table.lines[row] for row in sorted(rows))}: left out as {what}."
        for what, rows in (("totals or averages of other rows", totals), ("notes", notes))
        if rows
    ]
    if not notices:
        return table
    kept = sorted(set(range(count)).difference(notes, totals))
    if not kept:
        raise ReadError(table.path, "every row is a note or a total", remedy="Add a row for each kernel.")
    return replace(table.take(kept), notices=(*table.notices, *notices))


def _is_unmeasured_kernel(table: Table, measured: list[Cells], row: int) -> bool:
    """Such a row says "n/a" or "OOM", or fills some other column; a note has sentences or nothing."""
    cells = [column.texts[row] for column in measured]
    others = sum(bool(column.texts[row]) for column in table.columns if column not in measured)
    if any(cells):
        return others > 0 and all(cells) and all(" " not in cell for cell in cells)
    return others > 1 and all(len(column.texts[row]) < 30 for column in table.columns[1:])


def _sums_up(measured: list[Cells], row: int, earlier: list[int]) -> bool:
    """Whether the row is the sum or an average of those above. A kernel may well be called "sum" or "mean"."""
    if not 2 <= row <= 5000:
        return False
    above = sorted(set(range(row)).difference(earlier))
    matches = tried = 0
    for column in measured:
        mark = "," if column.marks == {","} else "."
        values = numbers.parse_column([column.bare[each] for each in (*above, row)], mark).values
        known = values[:-1][values[:-1] > 0]
        if len(known) > 1 and values[-1] > 0:
            summaries = [known.sum()]
            if known.min() < known.max():
                summaries += [known.mean(), np.median(known), np.exp(np.log(known).mean())]
            tried += 1
            matches += bool(np.isclose(summaries, values[-1], rtol=0.005, atol=0).any())
    return matches >= min(2, tried) > 0


def kernels_of(titles: Mapping[Cells, Title], runs: Sequence[object]) -> list[Kernel]:
    """A kernel for each row. `runs` has each row's run: within one, all ids differ."""
    count = len(runs)
    labels = {
        column: _labels(column, title) for column, title in titles.items() if title.use.meaning in ("tag", "precision")
    }
    first_measured = min(index for index, title in enumerate(titles.values()) if title.is_measurement)
    leading = list(titles)[:first_measured]
    parameters = [c for c in labels if not titles[c].is_result and (c in leading or _looks_chosen(c))]
    named = next((column for column, title in titles.items() if title.use.meaning == "name"), None)
    names = _filled_down(named.texts, [labels[column] for column in parameters]) if named else [""] * count
    groups = list(zip(runs, names, strict=True))
    needed = _needed(groups, {column: labels[column] for column in parameters})
    repeated = {name for (_, name), times in Counter(groups).items() if times > 1} if len(set(names)) < count else set()
    tagged = [(c.title, labels[c]) for c in labels if titles[c].use.meaning == "tag" and c.sample]
    # Lower case, so that "Threads" in one file and "threads" in the next give the same ids.
    telling = [(column.title, column.title.lower(), labels[column]) for column in needed]
    seen = Counter[tuple[object, str]]()
    kernels = []
    for row, name in enumerate(names):
        tags = {title: texts[row] for title, texts in tagged if texts[row]} if tagged else {}
        if name and name not in repeated:
            kernels.append(new_kernel(name, None, tags))
            continue
        qualifiers = {key: texts[row] for _, key, texts in telling if texts[row]}
        for title, _, _ in telling:
            tags.pop(title, None)
        if not name:
            name, qualifiers = ", ".join(f"{key}={value}" for key, value in qualifiers.items()), {}
            name = name or f"row {row + 1}"
        kernel = new_kernel(name, qualifiers, tags)
        seen[runs[row], kernel.id] += 1
        if (repeat := seen[runs[row], kernel.id]) > 1:
            kernel = new_kernel(name, {**qualifiers, "occurrence": str(repeat)}, tags)
        kernels.append(kernel)
    return kernels


def _labels(column: Cells, title: Title) -> Sequence[str]:
    """The cells, spelt so that they do not depend on a locale."""
    if title.use.meaning == "precision":
        spelt = {cell: hardware.find_op_class(cell) or cell for cell in set(column.texts)}
    elif column.numeric_share == 1 and (column.marks == {","} or re.search(r"\d[,\s'’]\d", "|".join(column.sample))):
        mark = "," if column.marks == {","} else "."
        spelt = {c: f"{numbers.parse_number(c, mark):.15g}" if numbers.is_number(c) else c for c in set(column.texts)}
    else:
        return column.texts
    return [spelt[cell] for cell in column.texts]


def _looks_chosen(column: Cells) -> bool:
    """Whether a column right of the measurements holds settings, not results: words, round numbers or few values."""
    if column.numeric_share < 0.5 or 2 * len(set(column.sample)) <= len(column.sample):
        return True
    digits = [re.sub(r"[,\s'’](?=\d{3}\b)|[kKMG]?i?B?$", "", cell) for cell in column.sample]
    return all(cell.isdecimal() and (len(cell.strip("0")) <= 3 or int(cell) % 16 == 0) for cell in digits)


def _filled_down(names: Sequence[str], parameters: list[Sequence[str]]) -> Sequence[str]:
    """A name that is merged over the rows of a sweep is given once."""
    if all(names):
        return names
    filled = list(names)
    for row in range(1, len(filled)):
        if not filled[row] and any(texts[row] for texts in parameters):
            filled[row] = filled[row - 1]
    return filled


def _needed(groups: Sequence[object], parameters: Mapping[Cells, Sequence[str]]) -> list[Cells]:
    """The leftmost few columns that tell the rows apart as well as all of them do."""

    def distinct(columns: list[Cells]) -> int:
        return len(set(zip(groups, *(parameters[column] for column in columns), strict=True)))

    needed: list[Cells] = []
    reached = distinct([]) if parameters else 0
    for column in parameters:
        if reached < len(groups) and (further := distinct([*needed, column])) > reached:
            needed.append(column)
            reached = further
    return needed
