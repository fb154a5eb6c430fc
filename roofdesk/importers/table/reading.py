"""Settles what each column means: by the mapping, by its title, by its neighbours, or else by asking."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice, product

import numpy as np
from msgspec import structs

from roofdesk.importers import numbers
from roofdesk.importers.contract import Choice, NeedsChoice
from roofdesk.importers.table.cells import Cells
from roofdesk.importers.table.guess import MAPPED
from roofdesk.importers.table.layout import Table, name_lines
from roofdesk.importers.table.mapping import (
    ADDITIVE,
    AMOUNTS,
    BY_LEVEL,
    CODE_BALANCE,
    DIMENSIONS,
    MEASUREMENTS,
    ColumnUse,
    NeedsMapping,
)
from roofdesk.importers.table.quantities import Check, Given, Quantities, Slot, in_range
from roofdesk.importers.table.titles import Title
from roofdesk.model.bounds import ratio
from roofdesk.model.launches import Column
from roofdesk.model.units import LARGEST, SMALLEST, format_number

_ANSWERS = {
    "time_unit": ("s", "ms", "us", "ns", "min"),
    "rate_unit": ("FLOP/s", "MFLOP/s", "GFLOP/s", "TFLOP/s"),
    "bandwidth_unit": ("B/s", "MB/s", "GB/s", "TB/s"),
    "clock_unit": ("Hz", "MHz", "GHz"),
    "tensor": ("FP16", "BF16", "TF32", "FP8", "FP4", "FP64", "INT8"),
}
_COUNT_OR_RATE = {"count": "A count of operations", "rate": "Operations per second"}
_LEAST_RATE = 1e6
"""Per second. Anything below it has lost a prefix."""
_SAMPLE_ROWS = 500


class Reading:
    """The use of each column of a table, and its numbers. Raises `NeedsChoice` where only the user can know."""

    def __init__(self, table: Table, titles: Mapping[Cells, Title], answers: Mapping[str, str]) -> None:
        self.table, self.titles = table, dict(titles)
        self.notices: list[str] = []
        self.choices: list[Choice] = []
        self._answers = answers
        self._numbers: dict[Cells, tuple[Column, Column]] = {}

    def settle(self) -> Quantities:
        if not self.columns_of(*MEASUREMENTS):
            raise self._unrecognised()
        self._settle_doubts()
        self._settle_rivals()
        self._settle_per_launch()
        self._report_doubtful_columns()
        return self._checked_quantities()

    def columns_of(self, *meanings: str) -> list[Cells]:
        return [column for column, title in self.titles.items() if title.use.meaning in meanings]

    def _unrecognised(self) -> NeedsMapping:
        if self.table.header_line is None:
            return NeedsMapping(
                self.table.path, "there is no header to say what the columns are", line=self.table.lines[0]
            )
        shown = ", ".join(repr(column.title[:30]) for column in self.table.columns[:8])
        problem = f"no column of the header ({shown}) holds a time, FLOPs, bytes, a rate or an intensity that is known"
        return NeedsMapping(self.table.path, problem, line=self.table.header_line)

    def ask(self, choice: Choice, problem: str, line: int | None = None) -> str:
        """The user's answer, else the choice's default. It is offered again, so that it can be changed."""
        given = self._answers.get(choice.key)
        answer = choice.chosen
        if given is not None:
            answer = next((each for each in choice.answers if each.casefold() == given.casefold()), None)
        if answer is None:
            raise NeedsChoice(
                self.table.path, problem, replace(choice, chosen=None), line=line or self.table.header_line
            )
        if all(choice.key != earlier.key for earlier in self.choices):
            self.choices.append(replace(choice, chosen=answer))
        return answer

    # Numbers

    def _decimal_mark(self, column: Cells) -> str:
        marks = column.marks
        for others in (self.columns_of(*DIMENSIONS), self.table.columns):
            marks = marks or set().union(*(other.marks for other in others if other.numeric_share > 0.5))
        if len(marks) == 1 and (column.marks or "decimal" not in self._answers):
            return next(iter(marks))
        # Where commas may be decimal, people do not separate cells with them.
        suspects = "," if self.table.delimiter not in ";\t" and "," not in marks else ",."
        for line, cell in zip(self.table.lines, column.bare, strict=True):
            if cell[-4:-3] in suspects and numbers.is_ambiguous(cell):
                readings = {name: numbers.parse_number(cell, mark) for name, mark in (("point", "."), ("comma", ","))}
                answers = {name: f"A {name}: {cell} is {value:g}" for name, value in readings.items()}
                problem = f'{cell} under "{column.title}" could be {readings["point"]:g} or {readings["comma"]:g}'
                answer = self.ask(Choice("decimal", "Which is the decimal mark?", answers), problem, line)
                return "," if answer == "comma" else "."
        return "."

    def _parsed(self, column: Cells) -> tuple[Column, Column]:
        """The numbers as written, and the share of each that is rounding."""
        if column not in self._numbers:
            values = numbers.parse_column(column.bare, self._decimal_mark(column)).values
            known = values[np.abs(values) < LARGEST]
            places = next((n for n in range(7) if np.array_equal(known, known.round(n))), 15)
            self._numbers[column] = values, 0.5 * 10.0**-places / np.where(values > SMALLEST, values, np.inf)
        return self._numbers[column]

    def values(self, column: Cells, use: ColumnUse) -> Column:
        """In base units; NaN where missing or unusable."""
        values = np.minimum(self._parsed(column)[0], 2 * LARGEST)
        values = np.maximum(values, -1) * column.scales(DIMENSIONS[use.meaning], use.unit_scale or 1.0)
        values = in_range(values)
        if use.unit == CODE_BALANCE:
            return ratio(np.ones(len(values)), values)
        return values if use.unit_scale == 1 and not column.unit else _to_15_digits(values)

    def _quantities(
        self, uses: Mapping[Cells, ColumnUse], rows: slice = slice(None), *, add: bool = True
    ) -> Quantities:
        given: dict[Slot, Given] = {}
        counts = [self.values(column, use)[rows] for column, use in uses.items() if use.meaning == "launches"]
        for column, use in uses.items():
            if use.meaning not in DIMENSIONS:
                continue
            quantity = Given(
                self.values(column, use)[rows],
                self._parsed(column)[1][rows],
                f'"{column.title}"',
                frozenset([use.slot]),
            )
            if use.per_launch and use.meaning in AMOUNTS and counts:
                totals = quantity.values * np.nan_to_num(counts[0], nan=1)
                quantity = replace(quantity, values=totals, formula=f"{quantity.formula} × launches")
            if use.slot not in given:
                given[use.slot] = quantity
            elif add or self.titles[column].part:
                if use.meaning not in ADDITIVE:
                    raise NeedsMapping(self.table.path, f"two columns are mapped to {use.meaning}")
                given[use.slot] += quantity
        return Quantities(given, len(self.table.lines[rows]))

    # Units that the header leaves out, and whether "FLOPs" is a count

    def _settle_doubts(self) -> None:
        keys = list(dict.fromkeys(title.doubt for title in self.titles.values() if title.doubt))
        options = [
            [answer for answer in _ANSWERS.get(key, _COUNT_OR_RATE) if self._may_be(key, answer)] or [""]
            for key in keys
        ]
        scored = [
            (self._agreement(dict(zip(keys, each, strict=True))), each) for each in islice(product(*options), 400)
        ]
        best = max(score for score, _ in scored)
        for position, key in enumerate(keys):
            fitting = {answers[position] for score, answers in scored if score == best}
            is_proven = best > 0 and len(fitting) == 1 and key not in self._answers
            self._resolve(key, fitting.pop() if is_proven else self._assume(key))
        # "FLOPs" read as a rate may still lack its prefix.
        for column in self.columns_of("rate"):
            title = self.titles[column]
            is_bare = title.use.unit == "FLOP/s" and title.rank != MAPPED and not column.unit
            if is_bare and self._typical(column, title.use) < _LEAST_RATE / 10 and not re.search("/|per", column.title):
                self.titles[column] = replace(title, doubt="rate_unit")
                self._resolve("rate_unit", self._assume("rate_unit"))

    def _may_be(self, key: str, answer: str) -> bool:
        return self._answers.get(key, answer).casefold() == answer.casefold()

    def _agreement(self, answers: Mapping[str, str]) -> int:
        """How many redundant columns bear these answers out."""
        if not answers or not all(answers.values()):
            return 0
        ranked = sorted(self.titles.items(), key=lambda item: item[1].rank)
        uses = {column: _answered(title, answers.get(title.doubt, "")) for column, title in ranked}
        rows = slice(None, None, max(1, len(self.table.lines) // _SAMPLE_ROWS))
        return sum(check.holds for check in self._quantities(uses, rows, add=False).checks)

    def _resolve(self, key: str, answer: str) -> None:
        for column, title in self.titles.items():
            if title.doubt == key:
                self.titles[column] = replace(title, use=_answered(title, answer), doubt="")

    def _typical(self, column: Cells, use: ColumnUse) -> float:
        values = self.values(column, use)
        positive = np.sort(values[values > 0])
        return float(positive[len(positive) // 2]) if len(positive) else math.inf

    def _assume(self, key: str) -> str:
        column, title = min(
            ((column, title) for column, title in self.titles.items() if title.doubt == key), key=lambda c: c[1].rank
        )
        name = f'"{column.title}"'
        if key not in _ANSWERS:
            return self._count_or_rate(key, name, title)
        answers = {answer: answer for answer in _ANSWERS[key]}
        if key == "tensor":
            return self.ask(Choice(key, f"Which precision is {name}?", answers), f"{name} names no precision")
        typical = self._typical(column, structs.replace(title.use, unit=""))
        if key == "time_unit":
            amounts = [self._typical(each, self.titles[each].use) for each in self.columns_of("work", "bytes")]
            is_base = (
                not title.is_unsure and typical < 1000 and max(amounts, default=math.inf) > 10 * _LEAST_RATE * typical
            )
        else:
            is_base = typical >= 100 * _LEAST_RATE
        choice = Choice(key, f"What is the unit of {name}?", answers, _ANSWERS[key][0] if is_base else None)
        answer = self.ask(choice, f"{name} has no unit")
        if key not in self._answers:
            self.notices.append(
                f"{name} has no unit, and was read in {answer}. If that is wrong, add one to its title."
            )
        return answer

    def _count_or_rate(self, key: str, name: str, title: Title) -> str:
        others = {each.use.meaning for each in self.titles.values() if each.doubt != key and not each.is_unsure}
        if "rate" in others and title.use.meaning == "work":
            default, is_open = "count", False
        elif title.use.meaning == "work":
            default, is_open = "count" if title.is_total or others & {"time", "bytes", "cycles"} else "rate", False
        elif "work" in others:
            default, is_open = "rate", False
        else:
            # Beside a true rate, or with bytes and nothing to divide by, a count is the only reading of any use.
            is_count = "rate" in others or ("bytes" in others and not others & {"time", "bandwidth", "intensity"})
            default, is_open = "count" if is_count else "rate", {"time", "bytes"} <= others
        if not is_open and key not in self._answers:
            return default
        if key not in self._answers:
            sense, plain = ("a rate", key[:-1].upper()) if default == "rate" else ("a count", f"{key[:-1].upper()}/s")
            self.notices.append(f"{name} was read as {sense}. If that is wrong, head it {plain}.")
        return self.ask(Choice(key, f"What does {name} hold?", _COUNT_OR_RATE, default), f"{name} is a count or a rate")

    # Several columns for one quantity

    def _settle_rivals(self) -> None:
        rivals: dict[Slot, list[Cells]] = defaultdict(list)
        for column in self.columns_of(*DIMENSIONS):
            rivals[self.titles[column].use.slot].append(column)
        for (meaning, resource), columns in rivals.items():
            for column in set(columns) - set(self._winners(meaning, resource, columns)):
                self.titles[column] = Title(ColumnUse("tag"), is_result=True)

    def _winners(self, meaning: str, resource: str, columns: list[Cells]) -> list[Cells]:
        best = min(self.titles[column].rank for column in columns)
        columns = [column for column in columns if self.titles[column].rank == best]
        if best == MAPPED:
            return columns
        if whole := [column for column in columns if not self.titles[column].part]:
            columns = whole
        elif len({self.titles[column].part for column in columns}) == len(columns):
            return columns
        first, *others = (self._quantities({c: self.titles[c].use}).given[self.titles[c].use.slot] for c in columns)
        if not any(Check(other, first).fails.any() for other in others):
            return [min(columns, key=lambda column: float(np.nansum(self._parsed(column)[1])))]
        key = f"{resource}_{meaning}".strip("_").replace(" ", "_").lower()
        what = f"{resource} {meaning}".strip()
        choice = Choice(key, f"Which is the {what} to draw?", {_as_answer(c.title): c.title for c in columns})
        answer = self.ask(choice, f"{' and '.join(f'{c.title!r}' for c in columns[:4])} each give the {what}")
        return [next(column for column in columns if _as_answer(column.title) == answer)]

    def _settle_per_launch(self) -> None:
        """An average time beside total FLOPs, or the reverse, would be wrong by the number of launches."""
        counts = [self.values(column, self.titles[column].use) for column in self.columns_of("launches")]
        amounts = {column: self.titles[column] for column in self.columns_of(*AMOUNTS)}
        unmarked = [
            c for c, title in amounts.items() if title.rank != MAPPED and not (title.is_total or title.use.per_launch)
        ]
        if not (counts and (counts[0] > 1).any() and 0 < len(unmarked) < len(amounts)):
            return
        if all(title.rank == MAPPED for column, title in amounts.items() if column not in unmarked):
            return
        each = {column: structs.replace(amounts[column].use, per_launch=True) for column in unmarked}
        uses = {column: title.use for column, title in self.titles.items()}
        held = {
            answer: sum(check.holds for check in self._quantities({**uses, **change}).checks)
            for answer, change in (("total", {}), ("per-launch", each))
        }
        names = " and ".join(f'"{column.title}"' for column in unmarked)
        answers = {"total": "Totals over all launches", "per-launch": "Those of one launch"}
        proven = max(held, key=held.__getitem__) if len(set(held.values())) > 1 else None
        choice = Choice("amounts", f"What are the values of {names}?", answers, proven)
        if self.ask(choice, f"{names} could be for one launch or for all of them") == "per-launch":
            self.titles.update({column: replace(amounts[column], use=use) for column, use in each.items()})

    # What the user should know

    def _report_doubtful_columns(self) -> None:
        for column in self.columns_of(*DIMENSIONS):
            title = self.titles[column]
            if title.is_unsure:
                self.notices.append(
                    f'"{column.title}" was read as the {title.use.meaning}. If it is not, map the columns.'
                )
            if title.part and sum(other.use.slot == title.use.slot for other in self.titles.values()) == 1:
                self.notices.append(
                    f'"{column.title}" counts only what was {title.part}, so the intensity may be too high.'
                )
            unknown = np.flatnonzero(np.isnan(self.values(column, title.use))).tolist()
            if bad := [row for row in unknown if not numbers.is_missing(column.texts[row])]:
                self.notices.append(
                    f"{name_lines(self.table.lines[row] for row in bad)}: {column.texts[bad[0]][:40]!r} under "
                    f'"{column.title}" is not {DIMENSIONS[title.use.meaning].noun}, and was taken as unknown.'
                )
        levels = {self.titles[column].use.resource for column in self.columns_of(*BY_LEVEL)}
        if "" in levels and "DRAM" not in levels:
            self.notices.append("No memory level is named, so the traffic was taken to be DRAM's.")

    def _checked_quantities(self) -> Quantities:
        while True:
            quantities = self._quantities({column: title.use for column, title in self.titles.items()})
            broken = next((check for check in quantities.checks if not check.holds), None)
            if broken is None:
                break
            self._drop_one_side(broken)
        for check in quantities.checks:
            if rows := np.flatnonzero(check.fails).tolist():
                lines = name_lines(self.table.lines[row] for row in rows)
                self.notices.append(f"{lines}: {_disagreement(check, rows[0])}. The latter was used.")
        return quantities

    def _drop_one_side(self, check: Check) -> None:
        slots = check.stated.slots | check.implied.slots
        suspects = [column for column in self.columns_of(*MEASUREMENTS) if self.titles[column].use.slot in slots]
        suspects.sort(key=lambda column: self.titles[column].use.slot not in check.stated.slots)
        row = int(np.flatnonzero(check.fails)[0])
        unsure = [column for column in suspects if self.titles[column].is_unsure]
        # A bandwidth or an intensity may well be a few per cent off, through GiB or a simpler count of bytes.
        is_slight = float(np.nanmax(check.gap[check.fails])) < 0.1
        default = unsure[0] if len(unsure) == 1 else suspects[0] if is_slight else None
        earlier = sum(choice.key.startswith("ignore") for choice in self.choices)
        choice = Choice(
            f"ignore{earlier + 1 if earlier else ''}",
            "Which column should be ignored?",
            {_as_answer(column.title): column.title for column in suspects},
            _as_answer(default.title) if default else None,
        )
        answer = self.ask(choice, f"the columns disagree: {_disagreement(check, row)}", self.table.lines[row])
        dropped = next(column for column in suspects if _as_answer(column.title) == answer)
        self.notices = [notice for notice in self.notices if not notice.startswith(f'"{dropped.title}"')]
        self.notices.append(f'"{dropped.title}" was not used: {_disagreement(check, row)}.')
        slot = self.titles[dropped].use.slot
        for column in suspects:
            if self.titles[column].use.slot == slot:
                self.titles[column] = Title(ColumnUse("tag"), is_result=True)


def _to_15_digits(values: Column) -> Column:
    """So that 59 ms is 0.059 s, not 0.059000000000000004."""
    shift = 10.0 ** np.clip(14 - np.floor(np.log10(np.fmax(values, SMALLEST))), 0, 22)
    return np.where(values > 1e-8, np.round(values * shift) / shift, values)


def _disagreement(check: Check, row: int) -> str:
    return f"{check.stated.formula} is {format_number(check.quotient[row])} times {check.implied.formula}"


def _as_answer(title: str) -> str:
    """Something that can follow --choose without quotes."""
    return "_".join("".join(letter if letter.isalnum() else " " for letter in title).split())


def _answered(title: Title, answer: str) -> ColumnUse:
    use = title.use
    if not answer:
        return use
    if title.doubt == "tensor":
        return structs.replace(use, resource=f"{answer} Tensor")
    if title.doubt in _ANSWERS:
        return structs.replace(use, unit=answer)
    count = use.unit.removesuffix("/s")
    return (
        structs.replace(use, meaning="work", unit=count)
        if answer == "count"
        else structs.replace(use, meaning="rate", unit=f"{count}/s")
    )
