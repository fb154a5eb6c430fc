"""Any table of kernels, from a file or the clipboard, as runs. Each row is a point."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from roofdesk.errors import ReadError
from roofdesk.importers import numbers
from roofdesk.importers.contract import Choice, Imported, NeedsChoice, ReadOptions, kernels_by_id
from roofdesk.importers.source import Source
from roofdesk.importers.table.grid import Grid, find_delimiter, is_workbook, read_grids, split_text
from roofdesk.importers.table.guess import MAX_RUNS, guess_titles
from roofdesk.importers.table.layout import find_table, name_lines
from roofdesk.importers.table.mapping import NeedsMapping, parse_mapping
from roofdesk.importers.table.quantities import Given, Quantities
from roofdesk.importers.table.reading import Reading
from roofdesk.importers.table.rows import kernels_of, without_asides
from roofdesk.model import hardware
from roofdesk.model.bounds import known_sum
from roofdesk.model.hardware import UNSPECIFIED
from roofdesk.model.launches import Column, Launches, Mask
from roofdesk.model.runs import Entry, Provenance, Run
from roofdesk.model.units import LARGEST, SMALLEST

__all__ = ["TOOL", "NeedsMapping", "begin_reading", "read", "read_grids_as", "read_text", "sniff", "split_pasted"]

TOOL = "Table"
ALL_SHEETS = "all"


def sniff(source: Source) -> bool:
    if is_workbook(source):
        return True
    head = source.head
    return "\0" not in head[:4096] and not head.lstrip().startswith(("{", "<")) and find_delimiter(head) is not None


def read(source: Source, options: ReadOptions) -> Imported:
    grids = read_grids(source, lambda done: options.progress(done / 2))
    return read_grids_as(grids, source.name, options, source.path)


def read_text(text: str, name: str, options: ReadOptions | None = None) -> Imported:
    """Rows pasted from a spreadsheet, a terminal or a paper, as a run called `name`."""
    return read_grids_as([split_pasted(text, name)], name, options or ReadOptions())


def split_pasted(text: str, name: str) -> Grid:
    return split_text(Path(name), text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))


def read_grids_as(grids: Sequence[Grid], name: str, options: ReadOptions, file: Path | None = None) -> Imported:
    """The runs of one grid, or of each sheet of a workbook that holds a table."""
    if not grids:
        raise ReadError(file or name, "the workbook is empty", remedy="Give a header, then a row for each kernel.")
    files = (file.name,) if file else ()
    if len(grids) == 1:
        return _read_grid(grids[0], name, options, files)
    wanted = options.choices.get("sheet", ALL_SHEETS)
    choice = Choice("sheet", "Which sheet?", {ALL_SHEETS: "Every sheet", **{grid.sheet: grid.sheet for grid in grids}})
    chosen = [grid for grid in grids if grid.sheet.casefold() == wanted.casefold()]
    if not chosen and wanted != ALL_SHEETS:
        raise NeedsChoice(grids[0].path, f"there is no sheet called {wanted!r}", choice)
    parts: dict[str, Imported] = {}
    failures: dict[str, ReadError] = {}
    for grid in chosen or grids:
        try:
            parts[grid.sheet] = _read_grid(grid, grid.sheet, options, files)
        except NeedsChoice:
            raise
        except ReadError as error:
            failures[grid.sheet] = error
    if not parts:
        raise max(failures.values(), key=lambda error: isinstance(error, NeedsMapping))
    runs = [run for part in parts.values() for run in part.runs]
    choices = {each.key: each for part in parts.values() for each in part.choices}
    return Imported(
        runs=tuple(runs),
        kernels={kernel_id: kernel for part in parts.values() for kernel_id, kernel in part.kernels.items()},
        notices=tuple(f'The sheet "{sheet}" was left out: {error.problem}.' for sheet, error in failures.items()),
        choices=(replace(choice, chosen=chosen[0].sheet if chosen else ALL_SHEETS), *choices.values()),
    )


def begin_reading(grid: Grid, choices: Mapping[str, str]) -> Reading:
    """The table within `grid`, with a first guess at its columns."""
    mapping = parse_mapping(choices.get("mapping", ""))
    table = find_table(grid, mapping)
    table = without_asides(table, guess_titles(table, mapping))
    return Reading(table, guess_titles(table, mapping), choices)


def _read_grid(grid: Grid, name: str, options: ReadOptions, files: tuple[str, ...]) -> Imported:
    reading = begin_reading(grid, options.choices)
    options.progress(0.6)
    quantities = reading.settle()
    options.progress(0.7)
    points = _Points(reading, quantities)
    run_of_row = _runs_of_rows(reading)
    kernels = kernels_of(reading.titles, run_of_row)
    options.progress(0.95)
    rows_of: dict[tuple[str, str], list[int]] = defaultdict(list)
    for row, key in enumerate(run_of_row):
        rows_of[key].append(row)
    if len(rows_of) > MAX_RUNS:
        raise NeedsMapping(grid.path, f"the columns for run and device make more than {MAX_RUNS} runs")
    notices = (*reading.table.notices, *reading.notices, *points.notices())
    several_devices = len({device for _, device in rows_of}) > 1
    runs = []
    for (label, device), rows in rows_of.items():
        provenance = Provenance(TOOL, files, device, points.formulas, () if runs else notices, dict(options.choices))
        launches, entries = points.stored(rows, [kernels[row].id for row in rows])
        title = f"{label or name} on {device}" if several_devices and device else label or name
        runs.append(Run(title, launches=launches, entries=entries, provenance=provenance))
    return Imported(tuple(runs), kernels_by_id(kernels), choices=tuple(reading.choices))


def _runs_of_rows(reading: Reading) -> list[tuple[str, str]]:
    """Each row's run and device. A blank cell continues the one above, as merged cells do."""
    texts = []
    for meaning in ("run", "device"):
        cells = [""] * len(reading.table.lines)
        for column in reading.columns_of(meaning):
            for row, cell in enumerate(column.texts):
                cells[row] = cell or cells[row - 1]
        texts.append(cells)
    return list(zip(*texts, strict=True))


class _Points:
    """Sorts the rows into counted, rated and analytic, and gives each what the model stores for its kind."""

    def __init__(self, reading: Reading, quantities: Quantities) -> None:
        self._reading, self._count = reading, quantities.length
        unknown = np.full(self._count, np.nan)
        self._op_class, self._odd_precisions = self._row_precisions()
        self._seconds = _in_range(quantities.seconds.values) if quantities.seconds else unknown
        self._seconds[self._seconds == 0] = np.nan
        ops = self._by_op_class(quantities.ops)
        self._amounts = {**ops, **{level: _in_range(given.values) for level, given in quantities.moved.items()}}
        self._op_rates = self._by_op_class(quantities.op_rates)
        self._bandwidths, self._intensities = (
            {level: quantities.given[meaning, level].values for level in quantities.resources(meaning)}
            for meaning in ("bandwidth", "intensity")
        )
        self._calls = quantities.given["launches", ""].values if ("launches", "") in quantities.given else unknown
        self._has_work, has_rate = self._any(ops), self._any(self._op_rates)
        self._has_bytes = self._any({level: self._amounts[level] for level in quantities.moved})
        has_intensity = known_sum(self._intensities.values(), self._count) > 0
        untimed = np.isnan(self._seconds)
        self._is_rated = untimed & ~self._has_work & (has_rate | self._any(self._bandwidths))
        self._is_analytic = has_intensity & ~self._has_work & ~self._is_rated
        self.formulas = self._formulas(quantities)

    def _any(self, columns: Mapping[str, Column]) -> Mask:
        return ~np.isnan(known_sum(columns.values(), self._count))

    def _row_precisions(self) -> tuple[np.ndarray, list[int]]:
        """Each row's op class, and the rows that name one that is not known."""
        for column in self._reading.columns_of("precision"):
            found = {cell: hardware.find_op_class(cell) for cell in set(column.texts)}
            odd = {cell for cell, op_class in found.items() if op_class is None and not numbers.is_missing(cell)}
            op_classes = np.array([found[cell] or UNSPECIFIED for cell in column.texts])
            return op_classes, [row for row, cell in enumerate(column.texts) if cell in odd]
        return np.full(self._count, UNSPECIFIED), []

    def _by_op_class(self, given: Mapping[str, Given]) -> dict[str, Column]:
        columns = {op_class: _in_range(each.values) for op_class, each in given.items() if op_class}
        if "" in given:
            for op_class in set(self._op_class.tolist()):
                own = _in_range(given[""].values)
                # Zero, not unknown: a row of one precision has no work in another.
                own = np.where((self._op_class == op_class) | np.isnan(own), own, 0.0)
                columns[op_class] = known_sum([own, columns.get(op_class, own * 0)], self._count)
        return {op_class: columns[op_class] for op_class in sorted(columns, key=hardware.resource_order)}

    def _formulas(self, quantities: Quantities) -> dict[str, str]:
        given = {
            **quantities.op_rates,
            **{level: each for (meaning, level), each in quantities.given.items() if meaning == "bandwidth"},
            **{level: each for (meaning, level), each in quantities.given.items() if meaning == "intensity"},
            **quantities.ops,
            **quantities.moved,
            **({"seconds": quantities.seconds} if quantities.seconds else {}),
        }
        own = dict.fromkeys(self._op_class.tolist(), given.pop("")) if "" in given else {}
        return {resource: each.formula for resource, each in {**own, **given}.items()}

    def notices(self) -> list[str]:
        lines, notices = self._reading.table.lines, []
        if odd := self._odd_precisions:
            cell = self._reading.columns_of("precision")[0].texts[odd[0]]
            notices.append(f"{name_lines(lines[row] for row in odd)}: {cell[:30]!r} is not a known precision.")
        counted = ~(self._is_rated | self._is_analytic)
        lacks = {
            "time or rate": counted & np.isnan(self._seconds),
            "FLOP count or rate": (counted & ~self._has_work) | (self._is_rated & ~self._any(self._op_rates)),
            "bytes, bandwidth or intensity": ~(
                self._has_bytes | self._any(self._bandwidths) | self._any(self._intensities)
            ),
        }
        for what, lacking in lacks.items():
            if lacking.all():
                notices.append(f"The table gives no {what}. Add or map such a column, or join a file that has one.")
            elif lacking.any():
                notices.append(f"{name_lines(lines[row] for row in np.flatnonzero(lacking))}: no {what}.")
        return notices

    def stored(self, rows: list[int], kernel_ids: list[str]) -> tuple[Launches, dict[str, Entry]]:
        is_entry = (self._is_rated | self._is_analytic)[rows]
        counted = np.array(rows)[~is_entry]
        amounts = {resource: column[counted] for resource, column in self._amounts.items()}
        launches = Launches(
            tuple(kernel_id for kernel_id, skipped in zip(kernel_ids, is_entry.tolist(), strict=True) if not skipped),
            np.arange(len(counted), dtype=np.int32),
            np.where(self._calls[counted] >= 1, self._calls[counted].round(), 1.0),
            self._seconds[counted],
            {resource: column for resource, column in amounts.items() if not np.isnan(column).all()},
        )
        return launches, {kernel_ids[index]: self._entry(rows[index]) for index in np.flatnonzero(is_entry).tolist()}

    def _entry(self, row: int) -> Entry:
        intensity = {level: value for level, column in self._intensities.items() if (value := column.item(row)) > 0}
        if self._is_analytic[row]:
            return Entry("analytic", intensity=intensity, op_class=self._op_class.item(row))
        known = {op_class: value for op_class, column in self._op_rates.items() if (value := column.item(row)) >= 0}
        rates = {op_class: value for op_class, value in known.items() if value} or known
        for level, column in self._bandwidths.items():
            if level not in intensity and column.item(row) >= 0:
                rates[level] = column.item(row)
        return Entry("rated", rates=rates, intensity=intensity)


def _in_range(values: Column) -> Column:
    """A product of two usable numbers need not be usable."""
    return np.where(((values >= SMALLEST) & (values <= LARGEST)) | (values == 0), values, np.nan)
