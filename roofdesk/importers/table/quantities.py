"""From whichever of time, work, rate, bytes, bandwidth and intensity a table gives, to what the model stores."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from roofdesk.importers.table.mapping import BY_LEVEL, Meaning
from roofdesk.model import hardware
from roofdesk.model.bounds import known_sum, ratio
from roofdesk.model.launches import Column, Mask

TOLERANCE = 0.02
"""Beyond the rounding of their last decimal, redundant columns may differ by this share."""

Slot = tuple[Meaning, str]
TIME: Slot = ("time", "")


@dataclass(frozen=True, eq=False)
class Given:
    """One quantity for every row, in base units."""

    values: Column
    error: Column
    """The share of each value that rounding may account for."""
    formula: str
    slots: frozenset[Slot]
    """The table's own quantities that it follows from."""

    def __mul__(self, other: "Given") -> "Given":
        return self._with(other, self.values * other.values, f"{self.formula} × {other.formula}")

    def __truediv__(self, other: "Given") -> "Given":
        divisor = f"({other.formula})" if len(other.slots) > 1 or '" + "' in other.formula else other.formula
        return self._with(other, ratio(self.values, other.values), f"{self.formula} / {divisor}")

    def __add__(self, other: "Given") -> "Given":
        total = self._with(other, self.values + other.values, f"{self.formula} + {other.formula}")
        return replace(total, error=np.fmin(self.error, other.error))

    def _with(self, other: "Given", values: Column, formula: str) -> "Given":
        return Given(values, self.error + other.error, formula, self.slots | other.slots)


@dataclass(frozen=True, eq=False)
class Check:
    """A column that the others also give."""

    stated: Given
    implied: Given

    @cached_property
    def quotient(self) -> Column:
        return ratio(np.where(self.stated.values > 0, self.stated.values, np.nan), self.implied.values)

    @cached_property
    def gap(self) -> Column:
        return np.abs(np.log(self.quotient))

    @cached_property
    def fails(self) -> Mask:
        return np.asarray(self.gap > TOLERANCE + 1.5 * (self.stated.error + self.implied.error))

    @property
    def holds(self) -> bool:
        """In most rows."""
        return bool(2 * self.fails.sum() < np.isfinite(self.gap).sum())


@dataclass(frozen=True, eq=False)
class Quantities:
    """A table's numbers, with the gaps filled. The op class "" stands for each row's own precision."""

    given: Mapping[Slot, Given]
    length: int

    def resources(self, *meanings: Meaning) -> list[str]:
        return list(dict.fromkeys(resource for meaning, resource in self.given if meaning in meanings))

    def _total(self, meaning: Meaning) -> list[Given]:
        """The work or rate that an intensity refers to: FLOPs of every precision, or failing them integer ops."""
        if (meaning, "") in self.given:
            return [self.given[meaning, ""]]
        op_classes = self.resources(meaning)
        parts = [
            self.given[meaning, op] for op in [op for op in op_classes if not hardware.is_integer(op)] or op_classes
        ]
        return self._sum(parts)

    def _sum(self, parts: list[Given]) -> list[Given]:
        if len(parts) < 2:
            return parts
        total = sum(parts[1:], parts[0])
        return [replace(total, values=known_sum((part.values for part in parts), self.length))]

    @cached_property
    def _integer_total(self) -> list[Given]:
        return self._sum([self.given["work", op] for op in self.resources("work") if hardware.is_integer(op)])

    def _of(self, meaning: Meaning, resource: str = "") -> list[Given]:
        return [self.given[meaning, resource]] if (meaning, resource) in self.given else []

    @cached_property
    def _levels(self) -> list[str]:
        return sorted(self.resources(*BY_LEVEL), key=hardware.resource_order)

    def _per_level(self, first: Meaning, second: Meaning) -> Iterator[tuple[Given, Given]]:
        for level in self._levels:
            yield from zip(self._of(first, level), self._of(second, level), strict=False)

    @cached_property
    def _stated_times(self) -> list[Given]:
        return self._of("time") + [cycles / clock for cycles in self._of("cycles") for clock in self._of("clock")]

    @cached_property
    def _implied_times(self) -> list[Given]:
        same = [op for op in self.resources("work") if ("rate", op) in self.given]
        return [
            *(self.given["work", op] / self.given["rate", op] for op in same),
            *(work / rate for work in self._total("work") for rate in self._total("rate") if not same),
            *(moved / bandwidth for moved, bandwidth in self._per_level("bytes", "bandwidth")),
        ]

    @cached_property
    def _rates(self) -> list[Given]:
        return self._total("rate") + [at * bandwidth for at, bandwidth in self._per_level("intensity", "bandwidth")]

    @cached_property
    def _counts(self) -> list[Given]:
        return self._total("work") + [at * moved for at, moved in self._per_level("intensity", "bytes")]

    @cached_property
    def seconds(self) -> Given | None:
        times = self._stated_times + self._implied_times + [w / r for w in self._counts[:1] for r in self._rates[:1]]
        seconds = _first_known([replace(t, values=np.where(t.values > 0, t.values, np.nan)) for t in times])
        if seconds and self._stated_times and self._implied_times:
            # A time rounded to 0.01 would misplace a point whose rate is given to four digits.
            check = Check(seconds, finer := self._implied_times[0])
            is_coarse = (check.gap > TOLERANCE) & ~check.fails & (seconds.error > 2 * finer.error)
            if is_coarse.any():
                formula = f"{seconds.formula}, or {finer.formula} where that has more digits"
                return replace(seconds, values=np.where(is_coarse, finer.values, seconds.values), formula=formula)
        return seconds

    @cached_property
    def rate(self) -> Given | None:
        return _first_known(self._rates)

    @cached_property
    def _work(self) -> Given | None:
        timed = [rate * self.seconds for rate in self._rates if self.seconds]
        return _first_known(self._total("work") + timed[:1] + self._counts + timed)

    @cached_property
    def ops(self) -> dict[str, Given]:
        """By op class. A total beside counts per precision contributes only what they leave over."""
        # A rate per precision adds nothing to a count of the same work.
        op_classes = self.resources("work") if self.resources("rate") == [""] else self.resources("work", "rate")
        ops = {}
        for op in filter(None, op_classes):
            timed = [rate * self.seconds for rate in self._of("rate", op) if self.seconds]
            if found := _first_known(self._of("work", op) + timed):
                ops[op] = found
        return _with_remainder(ops, self._work, self.length)

    @cached_property
    def op_rates(self) -> dict[str, Given]:
        rates = {op: self.given["rate", op] for op in self.resources("rate") if op}
        return _with_remainder(rates, self.rate, self.length)

    @cached_property
    def moved(self) -> dict[str, Given]:
        """Bytes by level."""
        moved = {}
        for level in self._levels:
            found = _first_known(
                self._of("bytes", level)
                + [self._work / intensity for intensity in self._of("intensity", level) if self._work]
                + [bandwidth * self.seconds for bandwidth in self._of("bandwidth", level) if self.seconds]
            )
            if found:
                moved[level] = found
        return moved

    @cached_property
    def checks(self) -> list[Check]:
        checks = [
            Check(self.given["rate", op], self.given["work", op] / time)
            for time in self._stated_times[:1]
            for op in self.resources("work")
            if op and ("rate", op) in self.given
        ]
        times = self._stated_times[:1]
        if not checks:
            checks += [Check(r, w / t) for r in self._total("rate") for w in self._total("work") for t in times]
        times = times or [w / r for w in self._total("work") for r in self._total("rate")]
        checks += [Check(bw, moved / t) for moved, bw in self._per_level("bytes", "bandwidth") for t in times]
        counts = self._total("work") or [rate * time for rate in self._total("rate") for time in times]
        rates = self._total("rate") or [work / time for work in self._total("work") for time in times]
        for level in self._levels:
            implied = [work / moved for work in counts for moved in self._of("bytes", level)]
            implied += [rate / bandwidth for rate in rates for bandwidth in self._of("bandwidth", level)]
            # Where a kernel has both, its intensity may be that of the integer ops.
            others = [work / moved for work in self._integer_total for moved in self._of("bytes", level)]
            checks += [
                Check(stated, _nearest(stated, each, others))
                for stated in self._of("intensity", level)
                for each in implied[:1]
            ]
        return [check for check in checks if np.isfinite(check.gap).any()]


def _nearest(stated: Given, implied: Given, others: list[Given]) -> Given:
    """`implied`, but in each row the value of one of `others` if that is closer to what is stated."""
    for other in others:
        is_closer = Check(stated, other).gap < np.nan_to_num(Check(stated, implied).gap, nan=TOLERANCE)
        implied = replace(implied, values=np.where(is_closer, other.values, implied.values))
    return implied


def _first_known(candidates: list[Given]) -> Given | None:
    """In each row, the first candidate that has a value."""
    if not candidates:
        return None
    best, *others = candidates
    for other in others:
        gaps = np.isnan(best.values) & ~np.isnan(other.values)
        if gaps.any():
            formula = other.formula if np.isnan(best.values).all() else f"{best.formula}, or else {other.formula}"
            best = replace(best, values=np.where(gaps, other.values, best.values), formula=formula)
    return best


def _with_remainder(parts: dict[str, Given], total: Given | None, length: int) -> dict[str, Given]:
    if total is None or not parts:
        return {"": total} if total else parts
    floating = [part for op, part in parts.items() if not hardware.is_integer(op)]
    if not floating:
        # The total is either a column of FLOPs beside the integer ops, or just those ops again.
        return {**parts, "": total} if total.slots & {("work", ""), ("rate", "")} else parts
    counted = known_sum((part.values for part in floating), length)
    rest = total.values - np.nan_to_num(counted)
    matters = np.isnan(counted) | (rest > (TOLERANCE + total.error) * total.values)
    if not (matters & ~np.isnan(rest)).any():
        return parts
    formula = f"{total.formula}, less the precisions that have a column"
    return {**parts, "": replace(total, values=np.where(matters, rest, np.nan), formula=formula)}
