"""Which kernels are labelled, and with what."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from roofdesk.figure.drawing import Handle
from roofdesk.figure.geometry import between
from roofdesk.figure.marks import MARKER_REACH, lines
from roofdesk.figure.placement import Home, Placed, Request, place_all
from roofdesk.figure.plotting import arrow_ends, colour_of, owner_of
from roofdesk.figure.sheet import Plot, Sheet
from roofdesk.model.names import display_names
from roofdesk.model.project import Ref
from roofdesk.model.units import format_number
from roofdesk.model.whatif import describe

_MOST_SELECTED, _MOST_EXTRAS = 12, 40


class Subject(NamedTuple):
    """A kernel in view that could be labelled: a row of the cast on a plot."""

    plot: Plot
    row: int

    @property
    def ref(self) -> Ref:
        return self.plot.stage.scene.cast.refs[self.row]

    @property
    def key(self) -> str:
        return pin_key(self.ref)


class Census(NamedTuple):
    """The kernels in view."""

    top: list[Subject]
    """Those that take the most time, in that order."""
    seconds: list[float]
    count: int
    total_seconds: float


class _Label(NamedTuple):
    request: Request
    ref: Ref
    key: str
    colour: str


def pin_key(ref: Ref) -> str:
    return f"{ref.run_id}/{ref.id}" if ref.run_id else ref.id


def _in_view(plot: Plot, rows: np.ndarray) -> np.ndarray:
    """Of rows of the cast: whether any of their markers is."""
    seen = np.zeros(len(plot.stage.scene.cast), bool)
    seen[plot.panel.dots.owner[plot.panel.rows_in(plot.rect)]] = True
    return np.asarray(seen[rows])


def census(plots: list[Plot], most: int) -> Census:
    found: list[tuple[float, Subject]] = []
    count, total = 0, 0.0
    for plot in plots:
        rows, seconds = plot.stage.subjects
        visible = _in_view(plot, rows)
        rows, seconds = rows[visible], seconds[visible]
        found += [
            (spent, Subject(plot, row))
            for row, spent in zip(rows[:most].tolist(), seconds[:most].tolist(), strict=True)
        ]
        count, total = count + len(rows), total + float(seconds.sum())
    found = sorted(found, key=lambda entry: -entry[0])[:most]
    return Census([subject for _, subject in found], [spent for spent, _ in found], count, total)


def format_speedup(speedup: float) -> str:
    return f"{speedup:.1f}×" if 0.95 <= speedup < 9.95 else f"{format_number(speedup, 2 if speedup < 100 else 3)}×"


def name_of(sheet: Sheet, subject: Subject) -> str:
    if subject.ref.kind == "projection":
        return f"projected: {describe(sheet.project, sheet.project.projections[subject.ref.id])}"
    return display_names(sheet.project)[subject.ref.id]


def _homes(plot: Plot, row: int) -> list[Home]:
    """A point's markers in view: its outermost first, then from the left."""
    panel, outer = plot.panel, int(plot.stage.outer_dot[row])
    first, last = np.searchsorted(panel.dots.owner, (row, row + 1)).tolist()
    dots = [outer, *sorted(set(range(first, last)) - {outer}, key=lambda dot: panel.places[dot, 0])]
    homes = [
        Home(*panel.places[dot].tolist(), float(panel.dots.size[dot]) * MARKER_REACH, 1.0 * (dot != outer))
        for dot in dots
    ]  # type: ignore[call-arg]
    return [home for home in homes if plot.rect.contains(home.x, home.y)]


def _label(sheet: Sheet, subject: Subject, number: str) -> _Label | None:
    plot, row = subject
    homes, text = _homes(plot, row), number or name_of(sheet, subject)
    if not homes or not text.strip():
        return None
    trajectory = plot.stage.trajectory_of.get(row)
    if trajectory and len(trajectory.stages) == 2 and row == trajectory.stages[1][0] and trajectory.steps:
        step = trajectory.steps[0]
        if step.speedup and not trajectory.parameter:
            text = f"{text}{':' if number else ''} {format_speedup(step.speedup)}"
        if ends := arrow_ends(plot, step.start, step.end):
            homes += [home._replace(cost=2.5) for home in _homes(plot, step.start)[:1]]
            homes.append(Home(*between(*ends, 0.5), 0, 1.5))
    is_ghost = subject.ref.kind == "projection"
    font = sheet.look.font(0.875, bold=bool(number))
    block = sheet.look.block(text, font, plot.rect.width * (0.45 if is_ghost else 0.62), 3 if is_ghost else 1)
    return _Label(_request(sheet, plot, block, homes, row, subject.key), subject.ref, subject.key, colour_of(plot, row))


def _request(sheet: Sheet, plot: Plot, block, homes: list[Home], row: int, key: str) -> Request:  # type: ignore[no-untyped-def]
    bounds = sheet.page if key in sheet.figure.pinned_labels else plot.rect.grown(-1)
    return Request(block, tuple(homes), bounds, owner_of(plot.stage, row), sheet.fixed_offset(key))


def _write(sheet: Sheet, label: _Label, placed: Placed) -> None:
    if placed.crosses:
        sheet.mask(placed.box.corners)
    if placed.leader:
        sheet.backing.append(lines(sheet.look.pen(sheet.look.theme.muted, 0.35), placed.leader))
    sheet.texts += label.request.block.at(placed.box.centre, label.colour)
    home, (x, y) = label.request.homes[0], placed.box.centre
    sheet.offer(Handle("label", label.ref, placed.box.corners, pin_key=label.key, offset=(x - home.x, y - home.y)))


class Outcome(NamedTuple):
    labelled: int
    """How many of the subjects, from the first on, have a label."""
    strain: float
    """The mean cost of those labels."""


def label_kernels(
    sheet: Sheet, plots: list[Plot], subjects: list[Subject], numbers: dict[str, str], *, in_order: bool
) -> Outcome:
    """Label `subjects`, and whatever was pinned or is a projection. `in_order` stops at the first that has no room."""
    keys = {subject.key for subject in subjects}
    always = [subject for subject in _pinned_and_projected(sheet, plots) if subject.key not in keys]
    labels = [_label(sheet, subject, numbers.get(subject.ref.id, "")) for subject in (*always, *subjects)]
    if sheet.steady:
        labels = [
            label if label and (label.request.fixed or label.ref.kind == "projection") else None for label in labels
        ]
    results = iter(place_all(sheet.space, [label.request for label in labels if label], retry=not in_order))
    labelled, costs, complete = 0, [], True
    for index, label in enumerate(labels):
        placed = next(results) if label else None
        is_subject = index >= len(always)
        if label and is_subject and (placed is None or (in_order and placed.cost > 70 and labelled >= 3)):
            complete = False
        labelled += complete and is_subject
        if label and placed and (complete or not in_order or label.request.fixed):
            _write(sheet, label, placed)
            costs.append(placed.cost)
    return Outcome(labelled, sum(costs) / max(len(costs), 1))


def _subjects_of(plots: list[Plot], refs: Collection[Ref]) -> list[Subject]:
    rows = ((plot, plot.stage.dots.index_of.get(ref, -1)) for ref in refs for plot in plots)
    return [Subject(plot, row) for plot, row in rows if row >= 0 and plot.stage.outer_dot[row] >= 0]


def _pinned_and_projected(sheet: Sheet, plots: list[Plot]) -> list[Subject]:
    cast = plots[0].stage.scene.cast
    keys = (key.partition("/") for key in (*sheet.figure.pinned_labels, *sheet.held))
    refs = [Ref("point", kernel_id, run_id) for run_id, slash, kernel_id in keys if slash]
    return _subjects_of(plots, dict.fromkeys([*refs, *(cast.refs[row] for row in cast.source)]))


def label_extras(sheet: Sheet, plots: list[Plot], selected: Collection[Ref]) -> None:
    """What takes the room that is left: selected kernels, and the steps of longer trajectories."""
    done = {handle.pin_key for handle in sheet.handles}
    labels: list[_Label | None] = []
    for subject in _subjects_of(plots, selected if len(selected) <= _MOST_SELECTED else ()):
        lead = Subject(subject.plot, owner_of(subject.plot.stage, subject.row))
        if lead.key not in done and subject.key not in done:
            done.add(lead.key)
            labels.append(_label(sheet, subject, ""))
    for plot in plots:
        for trajectory in plot.stage.trajectories[:_MOST_EXTRAS]:
            if Subject(plot, trajectory.stages[-1][0]).key not in done:
                continue
            for step in trajectory.steps:
                start = Subject(plot, step.start)
                kernel = sheet.project.kernels[start.ref.id]
                if trajectory.parameter and start.key not in done:
                    value = (kernel.qualifiers | kernel.tags)[trajectory.parameter]
                    labels.append(_aside(sheet, start, start.key, value, _homes(plot, step.start)))
                ends = arrow_ends(plot, step.start, step.end)
                if step.speedup and ends and (len(trajectory.stages) > 2 or trajectory.parameter):
                    homes = [Home(*between(*ends, 0.5), 0.15 * sheet.look.em)]
                    labels.append(_aside(sheet, start, f"{start.key}→", format_speedup(step.speedup), homes))
    kept = [label for label in labels if label and (not sheet.steady or label.request.fixed)][:_MOST_EXTRAS]
    for label, placed in zip(kept, place_all(sheet.space, [label.request for label in kept], retry=False), strict=True):
        if placed and (label.request.may_lead or not placed.crosses):
            _write(sheet, label, placed)


def _aside(sheet: Sheet, subject: Subject, key: str, text: str, homes: list[Home]) -> _Label | None:
    if not homes or not subject.plot.rect.contains(*homes[0][:2]):
        return None
    block = sheet.look.block(text, sheet.look.font(0.8), subject.plot.rect.width / 3)
    request = _request(sheet, subject.plot, block, homes, subject.row, key)._replace(may_lead=False)
    return _Label(request, subject.ref, key, sheet.look.theme.muted)
