"""Reads the tables in a profiler's CSV as numpy columns, however large the file and whatever lies between them.

`Scan.read_lines` defines what a file means. A large file is cut into blocks of whole lines, and those that hold only
regular rows are left to pyarrow (`blocks`); a small one never loads pyarrow.
"""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from roofdesk.errors import Progress, ReadError
from roofdesk.importers.columns import Indices, Labels, Rows
from roofdesk.importers.counters import impossible
from roofdesk.importers.delimited import Row
from roofdesk.importers.layouts import KERNEL, METRIC, VALUE, Format, Layout
from roofdesk.importers.numbers import Numbers, is_number, parse_column, proven_marks
from roofdesk.importers.source import Source

SMALL_FILE_BYTES = 3 << 20
"""Below this, reading in Python takes less time than loading pyarrow."""
MAX_ROWS = 200_000_000

_LOG_LINE = re.compile(r'"?==\w+==')
_INSTANCE_COUNT = re.compile(r"\s*\{\d+\}$")
_GROUPING = re.compile(r"(?<!\d{4})[\s,.'](?=\d{3}(?![\dEe]))")
_COARSEST_TIMESTAMP_EXPONENT = 3
_MOST_DECIMAL_VOTES = 2000


class Shape(NamedTuple):
    """What the regular rows of a table look like."""

    layout: Layout
    delimiter: str
    width: int
    decimal: str


class Fault(NamedTuple):
    line: int
    column: str
    values: int
    """How many were found together; `line` has the first."""


@dataclass
class Table:
    layout: Layout
    delimiter: str
    title: str
    """The tool's last message above the header."""
    units: dict[str, str] = field(default_factory=dict)
    """By number column, from the row of units."""
    parts: list[Rows] = field(default_factory=list)

    @property
    def rows(self) -> Rows:
        if len(self.parts) > 1:
            self.parts = [Rows.concatenate(self.parts)]
        return self.parts[0]


class Scan:
    """The tables of one file, and what was wrong with it."""

    def __init__(self, path: Path, file_format: Format) -> None:
        self.path, self.format = path, file_format
        self.errors: list[str] = []
        """The tool's own error messages."""
        self.faults: list[Fault] = []
        self.shape: Shape | None = None
        """Known once some rows of the current table have been read."""
        self._tables: list[Table] = []
        self._damaged_lines: list[int] = []
        self.cut_line = self._row_count = 0
        self._decimal, self._title = ".", ""

    @property
    def tables(self) -> list[Table]:
        """Those that have rows."""
        return [table for table in self._tables if table.parts]

    @property
    def notices(self) -> list[str]:
        notices = []
        if lines := self._damaged_lines:
            more = f" and {len(lines) - 1:,} more" if len(lines) > 1 else ""
            notices.append(f"Left out line {lines[0]}{more} of {self.path.name}: the cells do not fit the header.")
        if self.cut_line:
            notices.append(
                f"{self.path.name} seems cut off in line {self.cut_line}, so that line's end was left out. "
                "Copy the file again or, if it is whole, end it with a line break."
            )
        if self.faults:
            first, count = min(self.faults), sum(fault.values for fault in self.faults)
            more = f" So were {count - 1:,} more values." if count > 1 else ""
            place = f"{first.column} in line {first.line} of {self.path.name}"
            notices.append(f"{place} is not a possible value, and was left out.{more}")
        return notices

    def read_text(self, text: str, first_line: int = 1) -> None:
        *lines, rest = text.split("\n")
        self.read_lines(enumerate(lines, first_line))
        if rest.strip():
            self.read_lines([(first_line + len(lines), rest)], is_cut=True)

    def read_lines(self, lines: Iterable[tuple[int, str]], *, is_cut: bool = False) -> None:
        """Read numbered lines. `is_cut` is for a last line that has no line break."""
        rows: list[Row] = []
        for number, line in lines:
            if _LOG_LINE.match(line):
                self._title = line.strip()
                self.errors += [line.partition("==ERROR==")[2].strip('",;\t\r ')] if "==ERROR==" in line else []
            elif header := self.format.header_in(line):
                self.add_cells(rows)
                rows = []
                self.start_table(*header)
            elif self._tables and self._tables[-1].layout.labels and (cells := self._cells(number, line, is_cut)):
                rows.append(Row(number, cells))
        self.add_cells(rows)

    def add_stray_lines(self, lines: Iterable[tuple[int, str]]) -> None:
        """Read lines that lay among the rows added last, and put any rows in their places."""
        parts = self._tables[-1].parts
        count = len(parts)
        self.read_lines(lines)
        if len(parts) > count:
            rows = Rows.concatenate(parts[-2:])
            parts[-2:] = [rows.take(np.argsort(rows.lines, kind="stable"))]

    def start_table(self, layout: Layout, delimiter: str) -> None:
        self._tables.append(Table(layout, delimiter, self._title))
        self.shape = None

    def add_cells(self, rows: Sequence[Row]) -> None:
        """Add rows of the current table's width."""
        rows = list(self._named(rows))
        if not rows:
            return
        table = self._tables[-1]
        layout = table.layout
        cells = {position: [row.cells[position].strip() for row in rows] for position in layout.positions}
        if layout.kernel_suffix:
            position = layout.labels[KERNEL]
            cells[position] = [re.sub(layout.kernel_suffix, "", name) for name in cells[position]]
        texts = {
            name: [_INSTANCE_COUNT.sub("", cell) if cell.endswith("}") else cell for cell in cells[position]]
            for name, position in layout.numbers.items()
        }
        labels = {name: Labels.of(cells[position]) for name, position in layout.labels.items()}
        if self.shape is None:
            if self._decimal == ".":
                self._decimal = usual_decimal_mark(cell for row in zip(*texts.values(), strict=True) for cell in row)
            width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
            self.shape = Shape(layout, table.delimiter, width, self._decimal)
        spans = {
            name: np.array(list(map(_span, cells[start], cells[end]))) for name, (start, end) in layout.spans.items()
        }
        numbers = {name: parse_column(column, self._decimal) for name, column in texts.items()}
        self.add_rows(Rows(np.array([row.line for row in rows]), labels, spans), numbers)

    def add_rows(self, rows: Rows, numbers: dict[str, Numbers]) -> None:
        """Add `rows` with those of `numbers` that are possible, and note the others."""
        table = self._tables[-1]
        for name, (values, unreadable) in numbers.items():
            bad = np.union1d(unreadable, np.flatnonzero(impossible(values)))
            values[bad] = np.nan
            if len(bad):
                self._note_faults(table.layout, name, rows, bad)
        table.parts.append(rows.with_numbers({name: parsed.values for name, parsed in numbers.items()}))
        self._row_count += len(rows)

    def check_size(self, share_read: float) -> None:
        """Refuse as soon as the rows so far show that the whole file has too many."""
        if self._row_count > MAX_ROWS * min(1.0, 2 * share_read):
            remedy = "Profile fewer launches or fewer metrics."
            raise ReadError(self.path, f"it has more than the limit of {MAX_ROWS:,} rows", remedy=remedy)

    def _note_faults(self, layout: Layout, name: str, rows: Rows, bad: Indices) -> None:
        column = layout.header[layout.numbers[name]]
        if name == VALUE and layout.needs_metric:
            bad = bad[rows.labels[METRIC].where(layout.needs_metric)[bad]]
            column = rows.labels[METRIC].at(bad[0]) if len(bad) else ""
        if len(bad):
            self.faults.append(Fault(int(rows.lines[bad[0]]), column, len(bad)))

    def _cells(self, number: int, line: str, is_cut: bool) -> list[str] | None:
        """The line's cells, if they are a row of the current table."""
        table = self._tables[-1]
        layout, line = table.layout, line.rstrip(" ")
        cells, is_open = split_row(line, table.delimiter)
        if not any(map(str.strip, cells)):
            return None
        shortest = max(layout.positions) + 1 if layout.is_ragged else layout.width
        fits = len(cells) >= shortest and not any(map(str.strip, cells[len(layout.header) :]))
        # A grouped number that has lost its first quote spills into the cells that may be absent.
        fits = fits and not (any(cells[shortest:]) and line.count('"') % 2)
        last = len(cells) - 1
        # A timestamp that has lost digits gives itself away, by coming before its start.
        may_be_short = is_cut and not line.endswith('"') and last in (*layout.labels.values(), *layout.numbers.values())
        if is_cut and (is_open or may_be_short or not fits):
            self.cut_line = number
            return [*cells[:-1], ""] if fits else None
        if fits and not is_open:
            return cells
        # Whatever else has at most one cell was printed by the program.
        if len(cells) > 1 or line.startswith('"'):
            self._damaged_lines.append(number)
        return None

    def _named(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The rows that name a kernel. The first that does not may hold the units."""
        is_first = True
        for row in rows:
            table = self._tables[-1]
            layout = table.layout
            if row.cells[layout.labels[KERNEL]].strip():
                is_first = False
                yield row
                continue
            cells = {name: row.cells[position].strip() for name, position in layout.numbers.items()}
            if layout.has_units_row and is_first and not table.parts and not any(map(is_number, cells.values())):
                table.units = cells
            elif row.line != self.cut_line:
                self._damaged_lines.append(row.line)


def scan(source: Source, file_format: Format, progress: Progress) -> Scan:
    """Every table of `file_format` in the file, which may be compressed with gzip."""
    result = Scan(source.path, file_format)
    if source.path.stat().st_size < SMALL_FILE_BYTES and source.path.suffix != ".gz":
        result.read_text(source.text())
    else:
        from roofdesk.importers.blocks import read_blocks

        read_blocks(source, result, progress)
    progress(1.0)
    return result


def split_row(line: str, delimiter: str) -> tuple[list[str], bool]:
    """One line's cells, and whether it leaves a quote open."""
    cells = next(csv.reader([line + "\n"], delimiter=delimiter, skipinitialspace=True), [])
    return cells, bool(cells) and cells[-1].endswith("\n")


def usual_decimal_mark(cells: Iterable[str]) -> str:
    """The one that most cells prove, so that a single damaged "1,00" does not turn every "1,000" into 1."""
    marked = islice((cell for cell in cells if "," in cell or "." in cell), _MOST_DECIMAL_VOTES)
    votes = Counter(mark for cell in marked for mark in proven_marks([cell]))
    return "," if votes[","] > votes["."] else "."


def _span(start: str, end: str) -> float:
    """NaN for what is no timestamp; zero for ones rounded to a few digits, as spreadsheets do."""
    try:
        instants = [Decimal(_GROUPING.sub("", text).replace(",", ".")) for text in (start, end)]
        if not all(instant.is_finite() and 0 < instant < 2**64 for instant in instants):
            return math.nan
    except InvalidOperation:
        return math.nan
    if any(int(instant.as_tuple().exponent) > _COARSEST_TIMESTAMP_EXPONENT for instant in instants):
        return 0.0
    return float(instants[1] - instants[0])
