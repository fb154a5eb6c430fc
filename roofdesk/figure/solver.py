"""Choosing a place for every label at once.

Each label offers some places, priced against what is already on the page; each pair of places has a price too. From a
greedy start, a label that sits badly takes a better place and pushes others aside, as long as the total falls. Nothing
is random, so a figure always comes out the same.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from roofdesk.figure.geometry import XY, Floats
from roofdesk.figure.space import FORBIDDEN, Ink, Prices, Space, close_pairs, of_segments

_GOOD, _POOR = 6.0, 24.0
"""A label that costs more than these looks for places with a leader, and then with a long one."""
_PLACES_IN_ALL, _FEWEST_PLACES, _MOST_PLACES = 720, 8, 44
_TEXT_ON_LEADER, _CROSSED_LEADERS, _CLOSE_TEXTS = 120.0, 7.0, 1.5
_PUSH_COST, _PUSH_DEPTH, _TRIES, _PASSES = 5.0, 3, 5, 3


class Options(NamedTuple):
    texts: Floats
    """A slab each."""
    leaders: Floats
    """A segment each, from the text; NaN for none."""
    costs: Floats

    def take(self, rows: np.ndarray) -> "Options":
        return Options(self.texts[rows], self.leaders[rows], self.costs[rows])


NO_OPTIONS = Options(np.zeros((0, 6)), np.zeros((0, 4)), np.zeros(0))


class Choice(NamedTuple):
    text: Floats
    leader: tuple[XY, XY] | None
    cost: float = 0.0
    crosses: bool = False
    """Whether a line runs behind the text."""


class Wish(NamedTuple):
    options: Callable[[Space, int], Options]
    """The further places at an effort of 0, 1 or 2."""
    worth: float
    """The cost of leaving it out."""
    write: Callable[[Choice], None]


def joined(*parts: Options) -> Options:
    return Options(*(np.concatenate(columns) for columns in zip(*parts, strict=True)))


def commit(space: Space, choice: Choice) -> None:
    space.add(choice.text[None], Ink.TEXT)
    if choice.leader:
        space.add(of_segments(np.array(choice.leader), 0.6), Ink.LINE)


def grant(space: Space, wishes: list[Wish], em: float) -> None:
    """Write those of `wishes` that find room, and add them to `space`. Earlier ones pick first."""
    if not wishes:
        return
    most = min(max(_PLACES_IN_ALL // len(wishes), _FEWEST_PLACES), _MOST_PLACES)
    options, efforts = [NO_OPTIONS] * len(wishes), [-1] * len(wishes)

    def try_harder(index: int) -> None:
        efforts[index] += 1
        own = joined(options[index], wishes[index].options(space, efforts[index]))
        order = np.argsort(own.costs, kind="stable")[:most]
        options[index] = own.take(order[own.costs[order] < wishes[index].worth])

    for index in range(len(wishes)):
        try_harder(index)
        for limit in (_GOOD, _POOR):
            if not len(options[index].costs) or options[index].costs[0] > limit:
                try_harder(index)
    while True:
        layout = _Layout(options, [wish.worth for wish in wishes], em)
        costs = layout.solve()
        unhappy = [n for n, cost in enumerate(costs) if efforts[n] < 2 and cost > (_GOOD, _POOR)[efforts[n]]]
        if not unhappy:
            break
        # Labels that are content may have to move, to make room.
        helpers = [n for n, effort in enumerate(efforts) if not effort and max(costs) > _POOR / 2 and most > 20]
        for index in {*unhappy, *helpers}:
            try_harder(index)
    picks = [
        (wish, row, cost) for wish, row, cost in zip(wishes, layout.chosen, costs, strict=True) if layout.real[row]
    ]
    texts = layout.texts[[row for _, row, _ in picks]]
    crossings = space.cost(texts, Prices((0, 0, 1, 1, 0)))
    for (wish, row, cost), text, crossing in zip(picks, texts, crossings.tolist(), strict=True):
        x1, y1, x2, y2 = layout.leaders[row].tolist()
        choice = Choice(text, None if np.isnan(x1) else ((x1, y1), (x2, y2)), cost, bool(crossing))
        commit(space, choice)
        wish.write(choice)


class _Layout:
    """All the places in one list. Each label's end with one that stands for leaving it out."""

    def __init__(self, options: list[Options], worths: list[float], em: float) -> None:
        absent = (np.full((1, 6), np.nan), np.full((1, 4), np.nan))
        parts = (
            part
            for own, worth in zip(options, worths, strict=True)
            for part in (own, Options(*absent, np.array([worth])))
        )
        self.texts, self.leaders, self.costs = joined(*parts)
        self.real = ~np.isnan(self.texts[:, 0])
        counts = [len(own.costs) + 1 for own in options]
        ends = np.cumsum(counts).tolist()
        self.spans = [slice(end - count, end) for count, end in zip(counts, ends, strict=True)]
        self.pairs = self._pair_costs(np.repeat(np.arange(len(options)), counts), em)
        self.chosen = [end - 1 for end in ends]
        self.load = self.costs.copy()
        """Each place's cost, given where the other labels now are."""

    def _pair_costs(self, label: np.ndarray, em: float) -> np.ndarray:
        pairs = np.zeros((len(label), len(label)), np.float32)
        reach, led = 0.4 * em, np.flatnonzero(~np.isnan(self.leaders[:, 0]))
        first, second, gap = close_pairs(self.texts, self.texts, reach, label[:, None] < label)
        pairs[first, second] = np.where(gap < 0, FORBIDDEN * 100, _CLOSE_TEXTS * np.maximum(1 - gap / reach, 0))
        if len(led):
            leaders = of_segments(self.leaders[led], 0.12 * em)
            first, second, gap = close_pairs(leaders, self.texts, 0, label[led, None] != label)
            pairs[led[first], second] += _TEXT_ON_LEADER * (gap < 0)
            first, second, gap = close_pairs(leaders, leaders, 0, label[led, None] < label[led])
            pairs[led[first], led[second]] += _CROSSED_LEADERS * (gap < 0)
        return pairs + pairs.T

    def _move(self, label: int, row: int) -> float:
        """Returns the change in the total cost."""
        was, self.chosen[label] = self.chosen[label], row
        change = float(self.load[row] - self.load[was])
        if row != was:
            self.load += self.pairs[row]
            self.load -= self.pairs[was]
        return change

    def _settle(self, label: int) -> float:
        span = self.spans[label]
        return self._move(label, span.start + int(self.load[span].argmin()))

    def _hopes(self, label: int, locked: list[int]) -> Floats:
        """What each of a label's places would cost if the labels in its way, except `locked`, could be pushed aside."""
        span = self.spans[label]
        clashes = self.pairs[self.chosen, span]
        return np.asarray(self.costs[span] + np.minimum(clashes, _PUSH_COST).sum(axis=0) + clashes[locked].sum(axis=0))

    def _push(self, label: int, row: int, locked: list[int]) -> float:
        change = self._move(label, row)
        locked.append(label)
        for other in np.flatnonzero(self.pairs[row, self.chosen] > _CLOSE_TEXTS).tolist():
            if other in locked:
                continue
            if len(locked) <= _PUSH_DEPTH:
                change += self._push(other, self.spans[other].start + int(self._hopes(other, locked).argmin()), locked)
            change += self._settle(other)
        return change

    def solve(self) -> list[float]:
        """Returns each label's cost."""
        labels = range(len(self.spans))
        for label in labels:
            self._settle(label)
        for _ in range(_PASSES):
            gain = 0.0
            for label in labels:
                gain += self._improve(label)
            if gain > -0.5:
                break
        for label in labels:
            self._settle(label)
        return [float(self.load[row]) for row in self.chosen]

    def _improve(self, label: int) -> float:
        span, gain = self.spans[label], self._settle(label)
        now = self.load[self.chosen[label]]
        if now - self.costs[span.start] < 2.5:
            return gain
        hopes = self._hopes(label, [])
        rows = [row for row in np.argsort(hopes, kind="stable").tolist() if self.costs[span.start + row] < now - 1]
        for row in rows[:_TRIES]:
            chosen, load = self.chosen.copy(), self.load.copy()
            change = self._push(label, span.start + row, [])
            if change < -0.01:
                return gain + change
            self.chosen, self.load = chosen, load
        return gain
