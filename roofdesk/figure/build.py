"""From a project and one of its figures to a drawing."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from roofdesk.figure import legend
from roofdesk.figure.anchors import locate
from roofdesk.figure.annotations import draw_annotations
from roofdesk.figure.drawing import Drawing, Panel, Plan
from roofdesk.figure.encoding import LegendEntry, MarkerStyle
from roofdesk.figure.fit import fitted_view, including
from roofdesk.figure.frame import Frame, Margins, Wording, frame_for
from roofdesk.figure.geometry import Axes, Box
from roofdesk.figure.kernel_labels import Census, ask_extra_labels, ask_kernel_labels, census, key_entry
from roofdesk.figure.marks import Layer, Text
from roofdesk.figure.page import Size, require_size
from roofdesk.figure.plotting import dot_sizes, draw_points, draw_roofs
from roofdesk.figure.roof_labels import ask_machine_name, ask_roof_labels
from roofdesk.figure.scene import Scene, scene_of
from roofdesk.figure.sheet import Plot, Sheet
from roofdesk.figure.space import Ink, of_box
from roofdesk.figure.text import Measure, outline_of
from roofdesk.figure.theme import Look, Theme, blend, load_theme, look_for
from roofdesk.figure.visibility import content_of
from roofdesk.model import edits
from roofdesk.model.figures import Figure, View
from roofdesk.model.phrases import counted
from roofdesk.model.project import Project, Ref
from roofdesk.model.units import format_share

_ROOM_PER_LABEL = 42
"""Of the page, in square ems."""
_MOST_LABELS, _MOST_ASKED_FOR, _MOST_OF_MANY = 36, 80, 12
_MOST_STRAIN = 17.0
"""The mean cost of names beyond which numbers and a key read better; a little less for each name over a dozen."""


def draw(
    project: Project,
    figure: Figure,
    *,
    size_pt: Size | None = None,
    view: View | None = None,
    theme: str | None = None,
    selected: Collection[Ref] = (),
    steady: Drawing | None = None,
    measure: Measure | None = None,
) -> Drawing:
    """The figure at its own size, ranges and theme, unless others are given.

    `selected` kernels are labelled too, and one that mixes precisions shows its own roof. `steady` is an earlier
    drawing whose margins and labels stay put, which is also much quicker: use it during a gesture. `measure` gives the
    widths of text in fonts other than the bundled one.
    """
    size = size_pt or (figure.width_pt, figure.height_pt)
    if size_pt is None:
        require_size(size)
    size = max(size[0], 24.0), max(size[1], 24.0)
    colours = load_theme(theme or figure.theme)
    look = look_for(figure, colours, size, measure, is_page=size_pt is None)
    scene = scene_of(content_of(project, figure), colours)
    if steady and ((steady.width, steady.height), len(steady.panels)) != (size, len(scene.stages)):
        steady = None
    view = view or _view_of(project, figure, colours)
    return _Job(project, figure, scene, look, Box(0, 0, *size), view, selected, steady).drawing()


def _view_of(project: Project, figure: Figure, theme: Theme) -> View:
    """The figure's own ranges or those that it shares. Unless set, they fit all the figures that share them."""
    project = edits.put(project, figure)
    owner = project.view_owner(figure.id)
    if owner.view:
        return owner.view
    sharing = {key: one for key, one in project.figures.items() if project.view_owner(key) is owner}
    fitted = fitted_view(*(scene_of(content_of(project, one), theme) for one in sharing.values()))
    return including(fitted, (one for one in project.annotations.values() if one.figure_id in sharing))


class _Attempt(NamedTuple):
    sheet: Sheet
    frame: Frame
    plots: list[Plot]
    plan: Plan
    labelled: int
    """How many kernels, from the one that takes the most time on, have a label."""
    strain: float
    """The mean cost of their labels."""


@dataclass
class _Job:
    project: Project
    figure: Figure
    scene: Scene
    look: Look
    page: Box
    view: View
    selected: Collection[Ref]
    steady: Drawing | None

    def drawing(self) -> Drawing:
        attempt = self._attempt(self.steady.plan, 0) if self.steady else self._best_attempt()
        ask_machine_name(attempt.sheet, attempt.plots[0])
        attempt.sheet.grant_wishes()
        if self.figure.labels != "none":
            ask_extra_labels(attempt.sheet, attempt.plots, self.selected)
            attempt.sheet.grant_wishes()
        return self._finished(attempt)

    def _finished(self, attempt: _Attempt) -> Drawing:
        sheet, frame, plots, plan, *_ = attempt
        layers = [Layer(None, frame.under), *(Layer(plot.rect, plot.under + plot.marks) for plot in plots)]
        layers.append(Layer(None, frame.over + sheet.backing + sheet.texts))
        return Drawing(
            self.page.width,
            self.page.height,
            self.look.theme.background,
            [plot.panel for plot in plots],
            layers,
            frame.handles + sheet.handles,
            self.figure.title or self.figure.name,
            self.scene.work_units == ("OP",),
            plan,
        )

    def _best_attempt(self) -> _Attempt:
        """Every name if they fit; else numbers and a key; of very many kernels, those that take the most time."""
        mode, plan = self.figure.labels, Plan(self.figure.legend == "outside")
        may_use_shapes = mode == "auto" and self.figure.legend != "none" and self.scene.encoder.shapes_tell_kernels
        if mode == "none" or (may_use_shapes and self._has_tangled_rows()):
            return self._attempt(plan._replace(shapes_in_legend=True), 0)
        room = max(1, int(self.page.width * self.page.height / self.look.em**2 / _ROOM_PER_LABEL))
        most = min(room, _MOST_LABELS) if mode == "auto" else min(2 * room, _MOST_ASKED_FOR)
        kernels = census(self._plots([Axes(self.page, self.view)] * len(self.scene.stages)), most)
        count = len(kernels.top)
        if mode == "auto" and kernels.total_count > most:
            count = min(most // 3 + 1, _MOST_OF_MANY)
        if mode == "numbers":
            return self._numbered(plan, kernels, count)
        if mode == "names":
            return self._all_names(plan, kernels)
        if self.figure.legend == "none":
            return self._captioned(plan, kernels, count)
        named = self._attempt(plan._replace(caption=_caption(kernels, count)), count)
        enough = named.labelled >= (count if count == kernels.total_count else count / 2)
        if not enough or named.strain > _MOST_STRAIN - max(0, count - 12) / 2:
            if may_use_shapes:
                return self._attempt(plan._replace(shapes_in_legend=True), 0)
            numbered = self._numbered(plan, kernels, count)
            if (numbered.labelled, -numbered.strain) > (named.labelled, -named.strain) or (
                enough and numbered.labelled >= 12 and numbered.strain < named.strain
            ):
                return numbered
        return self._captioned(named.plan, kernels, named.labelled) if named.labelled < count else named

    def _has_tangled_rows(self) -> bool:
        """Whether two kernels' markers mingle on one line, where a label could not say which are whose."""
        for stage in self.scene.stages:
            dots, axes = stage.dots, Axes(self.page, self.view)
            level = np.abs(np.subtract.outer(dots.log_y, dots.log_y)) * axes.decade[1] < 0.8 * self.look.em
            left_of = level & np.less.outer(dots.log_x, dots.log_x)
            for first, second in combinations(set(dots.owner.tolist()), 2):
                mine, theirs = dots.owner == first, dots.owner == second
                if left_of[mine][:, theirs].any() and left_of[theirs][:, mine].any():
                    return True
        return False

    def _all_names(self, plan: Plan, kernels: Census) -> _Attempt:
        """As many as find room, whatever their rank."""
        count, total = len(kernels.top), kernels.total_count
        if count == total and (attempt := self._attempt(plan, count)).labelled == count:
            return attempt
        wording = f"Labelled: {{}} of {counted(total, 'kernel')}, for lack of room."
        attempt = self._attempt(plan._replace(caption=wording.format(count)), count)
        placed = len(attempt.sheet.label_costs)
        caption = wording.format(placed) if placed < total else ""
        return replace(self, steady=self._finished(attempt))._attempt(attempt.plan._replace(caption=caption), 0)

    def _key(self, kernels: Census, count: int) -> tuple[tuple[str, str], ...]:
        return tuple(dict.fromkeys(key_entry(self.project, subject) for subject in kernels.top[:count]))

    def _numbered(self, plan: Plan, kernels: Census, count: int) -> _Attempt:
        def keyed(count: int) -> Plan:
            return plan._replace(numbered=self._key(kernels, count))

        while count > 1 and not self._outside(self._entries(keyed(count)))[0].is_whole:
            count -= 1 + count // 16
        return self._captioned(keyed(count), kernels, count)

    def _captioned(self, plan: Plan, kernels: Census, count: int) -> _Attempt:
        """An attempt whose caption and key are true to the labels that found room."""
        while True:
            numbered = self._key(kernels, count) if plan.numbered else ()
            attempt = self._attempt(plan._replace(caption=_caption(kernels, count), numbered=numbered), count)
            if attempt.labelled >= count:
                return attempt
            count = attempt.labelled

    def _attempt(self, plan: Plan, count: int) -> _Attempt:
        """Draw everything, with labels on the `count` kernels in view that take the most time."""
        figure, look, entries = self.figure, self.look, self._entries(plan)
        is_pinned = legend.PIN_KEY in figure.pinned_labels
        is_outside = plan.legend_outside and entries and (self.steady or not is_pinned)
        table, margins = self._outside(entries) if is_outside else (None, Margins())
        caption = " ".join(filter(None, (self.scene.caption, plan.caption)))
        wording = Wording([stage.title for stage in self.scene.stages], self.scene.work_units, caption)
        held = [panel.axes.rect for panel in self.steady.panels] if self.steady else None
        frame = frame_for(figure, look, self.page, self.view, wording, margins, held)
        sheet, plots = Sheet(self.project, figure, look, self.page, self.steady), self._plots(frame.axes)
        if self.project.annotations:
            boxes = (Box.around(*outline_of(mark)) for mark in frame.over if isinstance(mark, Text))
            sheet.space.add(np.concatenate([np.zeros((0, 6)), *map(of_box, boxes)]), Ink.TEXT)
        draw_annotations(sheet, plots)
        for plot in plots:
            roofs = draw_roofs(sheet, plot, self.selected)
            draw_points(sheet, plot)
            ask_roof_labels(sheet, plot, roofs)
        subjects = census(plots, count).top if count else []
        if figure.labels != "none":
            numbers = {key: str(number) for number, (key, _) in enumerate(plan.numbered, 1)}
            ask_kernel_labels(sheet, plots, subjects, numbers)
        if table and not is_pinned:
            legend.write_outside(sheet, frame, table, margins)
        elif entries and not legend.write_inside(sheet, frame, entries) and not self.steady:
            return self._attempt(plan._replace(legend_outside=True), count)
        sheet.grant_wishes()
        costs = [sheet.label_costs.get(subject.key) for subject in subjects]
        labelled = costs.index(None) if None in costs else count
        return _Attempt(sheet, frame, plots, plan, labelled, sum(filter(None, costs)) / max(len(costs), 1))

    def _outside(self, entries: list[LegendEntry]) -> tuple[legend.Table, Margins]:
        headings = 2.5 * bool(self.figure.title) + 1.5 * bool(self.scene.stages[0].title) + bool(self.scene.caption)
        return legend.outside(self.look, self.page._replace(top=headings * self.look.em), entries)

    def _plots(self, all_axes: list[Axes]) -> list[Plot]:
        plots = []
        for index, (stage, axes) in enumerate(zip(self.scene.stages, all_axes, strict=True)):
            dots = stage.dots.sized(dot_sizes(self.look, stage))
            panel = Panel(axes, stage.key, stage.title, dots, partial(locate, self.project, stage, axes, self.page))
            plots.append(Plot(stage, panel, index))
        return plots

    def _entries(self, plan: Plan) -> list[LegendEntry]:
        if self.figure.legend == "none":
            return []
        stages, theme = self.scene.stages, self.look.theme
        asked = "kernel" in (self.figure.shape_by, self.figure.colour_by, self.figure.size_by)
        entries = self.scene.encoder.legend(kernels_are_named=not (plan.shapes_in_legend or asked))
        if any(stage.launches for stage in stages):
            entries.append(
                LegendEntry("one launch", MarkerStyle(blend(theme.muted, theme.background, 0.45), scale=0.5))
            )
        if firsts := [stage.trajectories[0] for stage in stages if stage.trajectories]:
            timed = any(step.speedup for stage in stages for one in stage.trajectories[:40] for step in one.steps)
            along = f"rising {firsts[0].parameter}" if firsts[0].parameter else "next run"
            entries.append(
                LegendEntry("speed-up in time" if timed and self.figure.labels != "none" else along, line="arrow")
            )
        return entries + [LegendEntry(text, number=str(n), group="key") for n, (_, text) in enumerate(plan.numbered, 1)]


def _caption(kernels: Census, count: int) -> str:
    if count >= kernels.total_count:
        return ""
    everything = counted(kernels.total_count, "kernel")
    if not count:
        return f"No room to label the {everything}."
    if not kernels.total_seconds:
        return f"Labelled: the first {count} of {everything}."
    share = format_share(sum(kernels.seconds[:count]) / kernels.total_seconds)
    return f"Labelled: the top {count} of {everything} by time ({share} of it)."
