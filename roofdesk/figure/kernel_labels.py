"""Which kernels are labelled, and with what."""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

import numpy as np

from roofdesk.figure.drawing import Handle
from roofdesk.figure.geometry import between
from roofdesk.figure.marks import MARKER_REACH, Markers, lines
from roofdesk.figure.placement import Home, Placed, Request, ask
from roofdesk.figure.plotting import arrow_ends, colour_of, owner_of
from roofdesk.figure.sheet import Plot, Sheet
from roofdesk.figure.text import Block, halves
from roofdesk.figure.trajectories import Step
from roofdesk.model.names import display_names
from roofdesk.model.project import Project, Ref
from roofdesk.model.units import format_number
from roofdesk.model.whatif import describe

_MOST_SELECTED, _MOST_ASIDES = 12, 40
_CROWD = 60
"""Among more markers than this, those that are labelled get a ring."""


class Subject(NamedTuple):
    """A point that could be labelled: a row of the cast, on a plot."""

    plot: Plot
    row: int

    @property
    def ref(self) -> Ref:
        return self.plot.stage.scene.cast.refs[self.row]

    @property
    def key(self) -> str:
        return f"{self.ref.run_id}/{self.ref.id}" if self.ref.run_id else self.ref.id


class Census(NamedTuple):
    """The kernels in view."""

    top: list[Subject]
    """Those that take the most time, in that order."""
    seconds: list[float]
    total_count: int
    total_seconds: float


def census(plots: list[Plot], most: int) -> Census:
    found: list[tuple[float, Subject]] = []
    count, total = 0, 0.0
    for plot in plots:
        rows, seconds = plot.stage.subjects
        in_view = np.zeros(len(plot.stage.scene.cast), bool)
        in_view[plot.panel.dots.owner[plot.panel.rows_in(plot.rect)]] = True
        rows, seconds = rows[in_view[rows]], seconds[in_view[rows]]
        found += zip(seconds[:most].tolist(), map(partial(Subject, plot), rows[:most].tolist()), strict=True)
        count, total = count + len(rows), total + float(seconds.sum())
    found = sorted(found, key=lambda entry: -entry[0])[:most]
    return Census([subject for _, subject in found], [spent for spent, _ in found], count, total)


def ask_kernel_labels(sheet: Sheet, plots: list[Plot], subjects: list[Subject], numbers: dict[str, str]) -> None:
    """For `subjects`, by number where they have one, and for whatever is pinned, held or a projection."""
    cast = plots[0].stage.scene.cast
    keys = (key.partition("/") for key in (*sheet.figure.pinned_labels, *sheet.held))
    fixed = _subjects_of(plots, [Ref("point", kernel_id, run_id) for run_id, slash, kernel_id in keys if slash])
    ghosts = _subjects_of(plots, [cast.refs[row] for row in cast.source])
    for rank, subject in enumerate({one.key: one for one in (*ghosts, *subjects, *fixed)}.values()):
        number = numbers.get(key_entry(sheet.project, subject)[0], "") if numbers else ""
        _ask_name(sheet, subject, number, worth=max(75, 130 - 5 * rank))


def ask_extra_labels(sheet: Sheet, plots: list[Plot], selected: Collection[Ref]) -> None:
    """For the room that is left: selected kernels, and the steps of longer trajectories."""
    for subject in _subjects_of(plots, selected if len(selected) <= _MOST_SELECTED else ()):
        lead = Subject(subject.plot, owner_of(subject.plot.stage, subject.row))
        if not sheet.label_costs.keys() & {lead.key, subject.key}:
            _ask_name(sheet, subject, "", worth=150)
    steps = [
        (Subject(plot, step.start), trajectory, step)
        for plot in plots
        for trajectory in plot.stage.trajectories[:_MOST_ASIDES]
        if len(trajectory.stages) > 2 or trajectory.parameter
        if Subject(plot, trajectory.stages[-1][0]).key in sheet.label_costs
        for step in trajectory.steps
    ]
    for start, trajectory, step in steps[:_MOST_ASIDES]:
        if trajectory.parameter:
            kernel = sheet.project.kernels[start.ref.id]
            value = (kernel.qualifiers | kernel.tags)[trajectory.parameter]
            _ask_aside(sheet, start, "=", value, _homes(start.plot, step.start))
        if step.speedup and (ends := arrow_ends(start.plot, step.start, step.end)):
            _ask_aside(sheet, start, "→", _format_speedup(step.speedup), [Home(*between(*ends, 0.5), sheet.look.unit)])


def _subjects_of(plots: list[Plot], refs: Collection[Ref]) -> list[Subject]:
    rows = ((plot, plot.stage.dots.index_of.get(ref, -1)) for ref in refs for plot in plots)
    return [Subject(plot, row) for plot, row in rows if row >= 0 and plot.stage.outer_dot[row] >= 0]


def _format_speedup(speedup: float) -> str:
    return f"{speedup:.1f}×" if 0.95 <= speedup < 9.95 else f"{format_number(speedup, 2 if speedup < 100 else 3)}×"


def _only_step(subject: Subject) -> Step | None:
    """The one arrow that leads to a point from an earlier run. Its label may sit anywhere along it."""
    trajectory = subject.plot.stage.trajectory_of.get(subject.row)
    if trajectory and trajectory.steps and trajectory.stages[1:] == [[subject.row]] and not trajectory.parameter:
        return trajectory.steps[0]
    return None


def key_entry(project: Project, subject: Subject) -> tuple[str, str]:
    """What the labels that would share a number have in common, and their text."""
    name, step = display_names(project).get(subject.ref.id, ""), _only_step(subject)
    return (subject.key, f"{name} {_format_speedup(step.speedup)}") if step and step.speedup else (subject.ref.id, name)


def _homes(plot: Plot, row: int) -> list[Home]:
    """A point's markers in view, its outermost first."""
    panel, outer = plot.panel, int(plot.stage.outer_dot[row])
    first, last = np.searchsorted(panel.dots.owner, (row, row + 1)).tolist()
    homes = []
    for dot in dict.fromkeys((outer, *range(first, last))):
        x, y = panel.places[dot].tolist()
        if plot.rect.contains(x, y):
            homes.append(Home(x, y, float(panel.dots.size[dot]) * MARKER_REACH, 1.0 * (dot != outer)))
    return homes


def _ask_name(sheet: Sheet, subject: Subject, number: str, worth: float) -> None:
    (plot, row), ref, look = subject, subject.ref, sheet.look
    homes, narrower = _homes(plot, row), None
    if ref.kind == "projection":
        text = f"projected: {describe(sheet.project, sheet.project.projections[ref.id])}"
        block = look.block(text, width=plot.rect.width * 0.4, lines=3)
    else:
        text = number or key_entry(sheet.project, subject)[1]
        if homes and (step := _only_step(subject)):
            homes += [home._replace(cost=1.5) for home in _homes(plot, step.start)[:1]]
            if (ends := arrow_ends(plot, step.start, step.end)) and plot.rect.contains(*between(*ends, 0.5)):
                homes.append(Home(*between(*ends, 0.5), 0, 1.5))
        block = look.block(text, look.small._replace(bold=bool(number)), plot.rect.width * 0.62)
        if block.width > max(0.3 * plot.rect.width, 9 * block.font.size) and "\n" in (broken := halves(text)):
            narrower = look.block(broken, block.font, plot.rect.width * 0.62, 2)
            if block.lines[0] != text:
                block, narrower = narrower, None
    if homes and block.width:
        request = _request(sheet, subject, subject.key, block, homes)._replace(worth=worth, narrower=narrower)
        ask(sheet, request, partial(_write, sheet, subject, request, colour_of(plot, row)))
    elif homes:
        sheet.label_costs[subject.key] = 0.0


def _ask_aside(sheet: Sheet, subject: Subject, suffix: str, text: str, homes: list[Home]) -> None:
    key, look = subject.key + suffix, sheet.look
    if homes and subject.plot.rect.contains(*homes[0][:2]) and (not sheet.steady or sheet.fixed_offset(key)):
        request = _request(sheet, subject, key, look.block(text, look.font(0.8), subject.plot.rect.width / 3), homes)
        request = request._replace(may_lead=False, worth=20)
        ask(sheet, request, partial(_write, sheet, subject, request, look.theme.muted))


def _request(sheet: Sheet, subject: Subject, key: str, block: Block, homes: list[Home]) -> Request:
    bounds = sheet.page if key in sheet.figure.pinned_labels else subject.plot.rect.grown(-1)
    return Request(key, block, tuple(homes), bounds, owner_of(subject.plot.stage, subject.row), sheet.fixed_offset(key))


def _write(sheet: Sheet, subject: Subject, request: Request, colour: str, placed: Placed) -> None:
    look, key = sheet.look, request.key
    if placed.crosses:
        sheet.mask(placed.box.corners)
    if placed.leader:
        sheet.backing.append(lines(look.pen(look.theme.muted, 0.35), placed.leader))
    if len(subject.plot.panel.dots.owner) > _CROWD and key == subject.key:
        rings = [(home.x, home.y, max(2 * home.radius, 4 * look.unit)) for home in request.homes if home.radius]
        for pen in (look.pen(look.theme.background, 1.3), look.pen(look.theme.ink, 0.55)):
            sheet.backing.insert(int(pen.colour == look.theme.ink), Markers(np.array(rings), "circle", "", pen))
    side = placed.offset[0] / placed.box.width
    sheet.texts += placed.block.at(placed.box.centre, colour, align=0.5 if abs(side) < 0.4 else float(side < 0))
    sheet.handles.append(Handle("label", subject.ref, placed.box.corners, pin_key=key, offset=placed.offset))
    sheet.label_costs[key] = placed.cost
