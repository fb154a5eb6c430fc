"""The first guess at each column's use, from its title and a look at its cells."""

import re
from dataclasses import replace

from roofdesk.importers.table.cells import Cells
from roofdesk.importers.table.layout import Table
from roofdesk.importers.table.mapping import DIMENSIONS, ColumnUse, NeedsMapping, TableMapping
from roofdesk.importers.table.titles import Title, read_title
from roofdesk.model import hardware

MAX_RUNS = 50
MAPPED = -1
"""The rank of a column that the mapping names."""
_ITERATIONS = re.compile(r"(n|num)?[ _]?(iter(ation)?s?|reps|repeats|repetitions)", re.IGNORECASE).fullmatch
_FLAG_OR_DATE = re.compile(r"(true|false|yes|no|ok|pass(ed)?)$|\d+[-/:.]\d+[-/:.]\d", re.IGNORECASE).match


def guess_titles(table: Table, mapping: TableMapping) -> dict[Cells, Title]:
    titles = {column: _title_of(column, mapping) for column in table.columns}
    for meaning in ("name", "precision", "run", "device"):
        rivals = sorted((c for c in titles if titles[c].use.meaning == meaning), key=lambda c: titles[c].rank)
        titles.update(dict.fromkeys(rivals[1:], Title(ColumnUse("tag"))))
    # Beside columns for each integer precision, one of all integer ops is their total.
    integers = [column for column, title in titles.items() if hardware.is_integer(title.use.resource)]
    totals = [column for column in integers if titles[column].rank != MAPPED and not re.search(r"\d", column.title)]
    if len(totals) < len(integers):
        titles.update(dict.fromkeys(totals, Title(ColumnUse("ignore"))))
    meanings = {title.use.meaning for title in titles.values() if not title.is_unsure}
    for column, title in titles.items():
        is_idle = title.use.meaning in ("cycles", "clock") and (
            "time" in meanings or not {"cycles", "clock"} <= meanings
        )
        if is_idle and title.rank != MAPPED:
            titles[column] = Title(ColumnUse("tag"), is_result=title.use.meaning == "cycles")
    # Beside a total time or FLOPs per iteration, iterations are launches; beside a mean time they are mere samples.
    if "launches" not in meanings and any(_depends_on_iterations(title) for title in titles.values()):
        for column in [c for c in titles if _ITERATIONS(c.title) and c.numeric_share and titles[c].rank != MAPPED][:1]:
            titles[column] = Title(ColumnUse("launches"))
    if "name" not in meanings:
        words = (c for c, title in titles.items() if title == Title(ColumnUse("tag")) and _could_be_names(c))
        if first := next(words, None):
            titles[first] = Title(ColumnUse("name"))
    return titles


def _depends_on_iterations(title: Title) -> bool:
    return title.is_total if title.use.meaning == "time" else title.use.meaning == "work" and title.use.per_launch


def _could_be_names(column: Cells) -> bool:
    return column.numeric_share < 0.5 and not all(map(_FLAG_OR_DATE, column.sample))


def require_mapped_columns(table: Table, mapping: TableMapping) -> None:
    present = {column.title.casefold() for column in table.columns}
    for name, use in mapping.columns.items():
        if use.meaning not in ("tag", "ignore") and name.casefold() not in present:
            problem = f'there is no column "{name}", which the mapping needs'
            raise NeedsMapping(table.path, problem, line=table.header_line)


def _title_of(column: Cells, mapping: TableMapping) -> Title:
    title = read_title(column.title)
    if use := mapping.use_of(column.title):
        return Title(use, MAPPED, is_result=title.is_result or title.use.meaning in DIMENSIONS)
    # The cells' own unit outranks what the title implies: "Throughput" over "12 GB/s".
    is_billions = (column.unit, title.use.meaning) == ("B", "work")
    if column.unit and not is_billions and not title.is_result and (title.doubt or not title.use.unit):
        with_unit = read_title(f"{column.title} ({column.unit})")
        if with_unit.use.meaning != "tag" or title.is_measurement or column.unit == "%":
            title = with_unit
        if title.use.meaning == "work" and column.unit.casefold().endswith("op"):
            title = replace(title, doubt="")
    meaning = title.use.meaning
    if meaning in DIMENSIONS:
        fits = column.numeric_share > 0
    elif meaning == "precision":
        fits = 2 * sum(hardware.find_op_class(cell) is not None for cell in column.sample) >= len(column.sample) > 0
        fits |= "prec" in column.title.casefold() and bool(column.sample)
    elif meaning in ("run", "device"):
        fits = column.numeric_share < 0.5 and bool(column.sample) and len(set(column.texts)) <= MAX_RUNS
    else:
        fits = meaning in ("tag", "ignore") or (bool(column.sample) and (column.numeric_share < 1 or title.rank < 4))
    return title if fits else Title(ColumnUse("tag"), is_result=meaning in DIMENSIONS)
