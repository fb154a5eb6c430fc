"""Finds the table within a grid: its header, its rows, and which way round it is."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from pathlib import Path

from roofdesk.errors import ReadError
from roofdesk.importers.delimited import Row
from roofdesk.importers.numbers import is_number
from roofdesk.importers.table.cells import Cells, holds_number
from roofdesk.importers.table.grid import ALIGNED, MAX_CELLS, MAX_COLUMNS, SAMPLE_ROWS, SPACED, Grid, too_large
from roofdesk.importers.table.mapping import BY_LEVEL, DIMENSIONS, TableMapping
from roofdesk.importers.table.titles import read_title
from roofdesk.model import hardware
from roofdesk.model.units import unit_scale

_METRIC = re.compile(r"(metric|variable|measure|quantity|counter)[ _]?(name)?", re.IGNORECASE).fullmatch
_VALUE = re.compile(r"(metric|counter)?[ _]?value", re.IGNORECASE).fullmatch
_UNIT = re.compile(r"(metric)?[ _]?units?", re.IGNORECASE).fullmatch


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[Cells]
    """Each with a title of its own."""
    lines: Sequence[int]
    header_line: int | None
    delimiter: str
    notices: tuple[str, ...]

    def take(self, rows: Sequence[int]) -> "Table":
        columns = [Cells(column.title, [column.texts[row] for row in rows]) for column in self.columns]
        return replace(self, columns=columns, lines=[self.lines[row] for row in rows])


def name_lines(lines: Iterable[int]) -> str:
    """The start of a notice: "Line 3", or "Lines 3, 4, 9, 10 and 12 more"."""
    first, *others = dict.fromkeys(lines)
    if not others:
        return f"Line {first}"
    more = f" and {len(others) - 3} more" if len(others) > 3 else ""
    return f"Lines {', '.join(map(str, [first, *others[:3]]))}{more}"


def find_table(grid: Grid, mapping: TableMapping) -> Table:
    rows = grid.rows
    found = _find_header(rows, mapping) if mapping.header else None
    if mapping.header and (turned := _turned(rows, _score(found[2], mapping) if found else 0, mapping)):
        rows, found = turned, (0, 1, turned[0].cells)
        grid = replace(grid, ends_abruptly=False)
    if found:
        first, after, titles = found
        header_line, header, body = rows[first].line, rows[first:after], rows[after:]
    else:
        numeric = [row for row in rows[:SAMPLE_ROWS] if any(map(holds_number, row.cells))]
        if not numeric:
            raise ReadError(grid.path, "no row holds a number", remedy="Give a header, then a row for each kernel.")
        width = Counter(len(row.cells) for row in numeric).most_common(1)[0][0]
        header_line, header, titles, body = None, [], [""] * width, rows[rows.index(numeric[0]) :]
    notices = list(grid.notices)
    body = _until_next_table(body, header, notices)
    titles = _with_row_labels(titles, body)
    body = _fitted(body, titles, grid, notices)
    if not body:
        remedy = " ".join(notices) or "Add a row for each kernel."
        raise ReadError(grid.path, "there are no usable rows below the header", line=header_line, remedy=remedy)
    titles, body = _from_row_per_level(*_from_long_form(grid.path, titles, body))
    body = _with_units_in_cells(titles, body)
    texts = zip(*(row.cells for row in body), strict=False)
    filled = [(title, column) for title, column in zip(titles, texts, strict=False) if title or any(column)]
    names = _distinct([title for title, _ in filled])
    columns = [Cells(name, column) for name, (_, column) in zip(names, filled, strict=True)]
    return Table(grid.path, columns, [row.line for row in body], header_line, grid.delimiter, tuple(notices))


def _score(titles: Sequence[str], mapping: TableMapping) -> float:
    """How much of a header is understood. A unit or a level counts for a little, so that a second row can add it."""
    score = 0.0
    for title in set(titles) - {""}:
        use = read_title(title).use
        if use.meaning != "tag" or mapping.use_of(title) or _METRIC(title) or _VALUE(title):
            score += 1 + (bool(use.unit) + bool(use.resource) + (use.meaning == "rate")) / 8
    return score


def _is_wordy(row: Row) -> bool:
    return not any(map(holds_number, row.cells))


def _find_header(rows: list[Row], mapping: TableMapping) -> tuple[int, int, list[str]] | None:
    """Its first row, the row after it, and its titles."""
    candidates = []
    wordy = [_is_wordy(row) for row in rows[:SAMPLE_ROWS]]
    for index, row in enumerate(rows[:SAMPLE_ROWS]):
        titles = [_clean(cell) for cell in row.cells]
        # Sizes may head some columns: "kernel, flops, bytes, 128, 256".
        if sum(map(bool, titles)) < 2 or not (wordy[index] or (index < 20 and _are_titles(titles))):
            continue
        candidates.append((index, index + 1, titles))
        if wordy[index + 1 : index + 2] == [True]:
            stacked = _stacked(titles, [_clean(cell) for cell in rows[index + 1].cells])
            candidates.append((index, index + 2, stacked))

    def merit(candidate: tuple[int, int, list[str]]) -> tuple[float, bool, int]:
        first, after, titles = candidate
        return _score(titles, mapping), wordy[after : after + 1] == [False], first - after

    best = max(candidates, key=merit, default=None)
    if best is None or merit(best)[0] >= 2:
        return best
    # Unknown titles still make a header if they stand over numbers.
    over_numbers = (
        (first, after, titles)
        for first, after, titles in candidates
        if after == first + 1 < len(rows)
        and all(title for title, cell in list(zip_longest(titles, rows[after].cells))[1:] if cell)
        and any(map(holds_number, rows[after].cells))
    )
    return next(over_numbers, None)


def _are_titles(cells: Sequence[str]) -> bool:
    return sum(read_title(cell).is_measurement for cell in cells if cell and not holds_number(cell)) >= 2


def _clean(title: str) -> str:
    return " ".join(re.sub(r"^#+\s*(?=\w)", "", title).split())


def _stacked(upper: list[str], lower: list[str]) -> list[str]:
    """One title from two rows: units under names, or levels under a merged cell."""
    titles, group = [], ""
    for above, below in zip_longest(upper, lower, fillvalue=""):
        below = "" if below.strip("[]()") in ("-", "1") else below.strip("[]()")
        group = above or (group if below else "")
        if not (group and below):
            titles.append(group or below)
        else:
            titles.append(group if read_title(group).use.meaning in ("name", "precision") else f"{group} ({below})")
    return titles


def _turned(rows: list[Row], score_to_beat: float, mapping: TableMapping) -> list[Row] | None:
    """The table turned over, if its quantities run down the side and its kernels along the top."""
    wide = [row for row in rows[:SAMPLE_ROWS] if sum(map(bool, row.cells[1:]))]
    start = min((next(i for i, cell in enumerate(row.cells) if cell) for row in wide), default=0)
    side = [row.cells[start] for row in wide]
    if len(rows) > SAMPLE_ROWS or not _are_titles(side) or score_to_beat >= 2 or _score(side, mapping) <= score_to_beat:
        return None
    columns = [list(column) for column in zip_longest(*(row.cells[start:] for row in wide), fillvalue="")]
    if not read_title(side[0]).is_measurement:
        columns[0][0] = "kernel"
    if len(columns) > 2 and _UNIT(columns[1][0]):
        columns[:2] = [_stacked(columns[0], columns[1])]
    return [Row(wide[0].line, column) for column in columns if any(column)]


def _until_next_table(body: list[Row], header: list[Row], notices: list[str]) -> list[Row]:
    """The rows without repeats of the header, up to any other header: its columns may be in other units."""
    numeric = next((row for row in body[:SAMPLE_ROWS] if not _is_wordy(row)), None)
    if numeric is None:
        return body
    probe = max(index for index, cell in enumerate(numeric.cells) if holds_number(cell))
    own = [[_clean(cell).casefold() for cell in row.cells if cell] for row in header]
    kept: list[Row] = []
    for row in body:
        if (len(row.cells) <= probe or not row.cells[probe][:1].isdigit()) and _is_wordy(row):
            if [_clean(cell).casefold() for cell in row.cells if cell] in own:
                continue
            if kept and _are_titles(row.cells) and row is not body[-1]:
                notices.append(
                    f"Line {row.line} starts another table, which was not read. Put it in a file of its own."
                )
                break
        kept.append(row)
    return kept


def _with_row_labels(titles: list[str], body: list[Row]) -> list[str]:
    """R and pandas give their column of row labels no place in the header."""
    sample = body[:SAMPLE_ROWS]
    if not sample or not titles[0] or any(len(row.cells) != len(titles) + 1 or not row.cells[-1] for row in sample):
        return titles
    labels = [row.cells[0] for row in sample]
    is_count = any(labels == [str(start + n) for n in range(len(labels))] for start in (0, 1))
    is_name = read_title(titles[0]).is_measurement and not any(map(holds_number, labels))
    return ["index" if is_count else "name", *titles] if is_count or is_name else titles


def _fitted(body: list[Row], titles: list[str], grid: Grid, notices: list[str]) -> list[Row]:
    """The rows at the header's width, without those whose cells may have slipped into other columns."""
    width = len(titles)
    if width * len(body) > MAX_CELLS:
        raise too_large(grid.path, f"{MAX_CELLS:,} cells")
    if body and grid.ends_abruptly and body[-1] is grid.rows[-1] and _is_cut(body, width):
        notices.append(f"Line {body[-1].line} was left out: the file ends inside it, as if cut off.")
        body = body[:-1]
    if {len(row.cells) for row in body} == {width}:
        return body
    usual = next(([*map(holds_number, row.cells)] for row in body if len(row.cells) == width), None)
    fitted, slipped = [], []
    for row in body:
        cells = row.cells
        if len(cells) > width and any(cells[width:]):
            cells = _rejoined(cells, grid.delimiter)
            is_remark = not any(map(holds_number, cells[width:])) and usual == [*map(holds_number, cells[:width])]
            if any(cells[width:]) and not is_remark and grid.delimiter:
                slipped.append(row.line)
                continue
        elif len(cells) < width and grid.delimiter in (ALIGNED, SPACED) and not _is_wordy(row):
            slipped.append(row.line)
            continue
        fitted.append(row if len(row.cells) == width else Row(row.line, (cells + [""] * width)[:width]))
    if slipped:
        notices.append(
            f"{name_lines(slipped)}: left out, as the cells do not match the {width} columns of the header. "
            "Put quotes round any value that holds the separator."
        )
    return fitted


def _is_cut(body: list[Row], width: int) -> bool:
    """A last line that is short of cells, or of the decimals that every other row pads with zeros."""
    last = body[-1].cells
    if len(last) < width:
        return not _is_wordy(body[-1]) and all(len(row.cells) >= width for row in body[-10:-1])
    others = [row.cells[width - 1] for row in body[-50:-1] if len(row.cells) >= width]
    tails = [re.sub(r"^[-\d]*", "", cell) for cell in others]
    shapes = {re.sub(r"\d", "0", tail).replace("-", "+") for tail in tails}
    is_padded = len(tails) > 1 and len(shapes) == 1 and any(re.search(r"^[.,]\d+0$|[eE]", tail) for tail in tails)
    return is_padded and last[-1][:1].isdigit() and len(re.sub(r"^[-\d]*", "", last[-1])) < len(tails[0])


def _rejoined(cells: list[str], delimiter: str) -> list[str]:
    """Mends an unquoted name such as gemm<float, 4>."""
    joined: list[str] = []
    for cell in cells:
        if joined and sum(map(joined[-1].count, "<([")) > sum(map(joined[-1].count, ">)]")):
            joined[-1] += f"{delimiter.strip()} {cell}"
        else:
            joined.append(cell)
    return joined


def _from_long_form(path: Path, titles: list[str], body: list[Row]) -> tuple[list[str], list[Row]]:
    """A column for each metric, where the table has a row for each."""
    metric, value, unit = (
        next((index for index, title in enumerate(titles) if matches(title)), None)
        for matches in (_METRIC, _VALUE, _UNIT)
    )
    if metric is None or value is None:
        return titles, body
    if len({row.cells[metric] for row in body}) > MAX_COLUMNS:
        raise ReadError(path, f"more than {MAX_COLUMNS} metrics", remedy="Keep only those that you need.")

    def spread(cells: list[str]) -> dict[str, str]:
        suffix = cells[unit] if unit is not None and cells[value] and holds_number(f"1 {cells[unit]}") else ""
        return {cells[metric]: f"{cells[value]} {suffix}".strip()} if cells[metric] else {}

    return _pivot(titles, body, {metric, value, unit}, [spread(row.cells) for row in body])


def _with_units_in_cells(titles: list[str], body: list[Row]) -> list[Row]:
    """Hands a column of units, such as Google Benchmark's time_unit, to the columns of its kind that name none."""
    for source, title in enumerate(titles):
        if re.search(r"(^|[ _])units?$", title, re.IGNORECASE) and holds_number(f"1 {body[0].cells[source]}"):
            for target, other in enumerate(titles):
                dimension = DIMENSIONS.get(read_title(other).use.meaning)
                if (
                    target != source
                    and dimension
                    and read_title(other).doubt
                    and unit_scale(body[0].cells[source], dimension)
                ):
                    body = [_with_unit(row, target, row.cells[source]) for row in body]
    return body


def _with_unit(row: Row, index: int, unit: str) -> Row:
    cell = row.cells[index]
    return Row(
        row.line, [*row.cells[:index], f"{cell} {unit}".strip() if is_number(cell) else cell, *row.cells[index + 1 :]]
    )


def _from_row_per_level(titles: list[str], body: list[Row]) -> tuple[list[str], list[Row]]:
    """A column for each memory level, where the table has a row for each."""
    by_level = [index for index, title in enumerate(titles) if read_title(title).use.meaning in BY_LEVEL]
    if not by_level or any(read_title(titles[index]).use.resource for index in by_level):
        return titles, body
    for index, title in enumerate(titles):
        if re.search(r"level|cache|mem|hierarchy", title, re.IGNORECASE) and hardware.find_level(body[0].cells[index]):
            levels = {cell: hardware.find_level(cell) or cell for cell in {row.cells[index] for row in body}}
            spread = [
                {f"{levels[row.cells[index]]} {titles[each]}".strip(): row.cells[each] for each in by_level}
                for row in body
            ]
            return _pivot(titles, body, {index, *by_level}, spread)
    return titles, body


def _pivot(
    titles: list[str], body: list[Row], used: Iterable[int | None], spread: list[dict[str, str]]
) -> tuple[list[str], list[Row]]:
    """Rows that agree in all other columns become one. A title that comes round again starts the next."""
    kept = sorted(set(range(len(titles))).difference(used))
    kept = [index for index in kept if not read_title(titles[index]).is_result or titles[index].casefold() == "id"]
    merged: dict[tuple[tuple[str, ...], int], tuple[int, dict[str, str]]] = {}
    seen = Counter[tuple[tuple[str, ...], tuple[str, ...]]]()
    for row, values in zip(body, spread, strict=True):
        key = tuple(row.cells[index] for index in kept)
        seen[key, tuple(values)] += 1
        merged.setdefault((key, seen[key, tuple(values)]), (row.line, {}))[1].update(values)
    added = list(dict.fromkeys(chain.from_iterable(spread)))
    rows = [Row(line, [*key, *(values.get(t, "") for t in added)]) for (key, _), (line, values) in merged.items()]
    return [*(titles[index] for index in kept), *added], rows


def _distinct(titles: list[str]) -> list[str]:
    seen = Counter[str]()
    names = []
    for position, title in enumerate(titles, 1):
        seen[title.casefold()] += 1
        count = seen[title.casefold()]
        names.append(f"column {position}" if not title else title if count == 1 else f"{title} #{count}")
    return names
