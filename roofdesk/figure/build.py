"""From a project and one of its figures to a drawing."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from roofdesk.figure import captions, glyphs, legend
from roofdesk.figure.anchors import locate
from roofdesk.figure.annotations import draw_annotations, footnote_sign
from roofdesk.figure.drawing import Drawing, Panel, Plan, SpareLabel
from roofdesk.figure.fit import fitted_view, including
from roofdesk.figure.frame import Frame, Margins, Wording, frame_for
from roofdesk.figure.geometry import Axes, Box
from roofdesk.figure.kernel_labels import ask_extra_labels, ask_kernel_labels, name_block
from roofdesk.figure.legend_entries import LegendEntry, legend_entries
from roofdesk.figure.line_gaps import with_gaps
from roofdesk.figure.marks import Layer, Text
from roofdesk.figure.page import Size, require_size
from roofdesk.figure.piles import nested, piles_of
from roofdesk.figure.plotting import draw_points, draw_roofs, highlight_labelled
from roofdesk.figure.roof_labels import ask_machine_name, ask_roof_labels
from roofdesk.figure.scene import Scene, Stage, scene_of
from roofdesk.figure.sheet import Plot, Sheet
from roofdesk.figure.space import Ink, of_box
from roofdesk.figure.spare_labels import place_spare_labels, write_spare_labels
from roofdesk.figure.subjects import Census, census
from roofdesk.figure.text import Measure, outline_of
from roofdesk.figure.theme import Look, Theme, load_theme, look_for
from roofdesk.figure.visibility import content_of
from roofdesk.model import edits
from roofdesk.model.figures import Figure, View
from roofdesk.model.project import Project, Ref

_ROOM_PER_LABEL = 42
"""Of the page, in square ems."""
_MOST_LABELS, _MOST_ASKED_FOR, _MOST_OF_MANY = 36, 80, 12
_MOST_SPARE = 2000
"""How many kernels are tried when the user asks for names."""
_LONG_KEY, _KEYED_SHARE = 16, 0.01
_MOST_INK = 0.13
"""The share of the page that names may cover."""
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
    scenes = [scene_of(content_of(project, one), theme) for one in sharing.values()]
    annotations = (one for one in project.annotations.values() if one.figure_id in sharing)
    return including(fitted_view(*scenes), annotations, scenes)


class _Attempt(NamedTuple):
    sheet: Sheet
    frame: Frame
    plots: list[Plot]
    labelled: int
    """How many kernels, from the one that takes the most time on, have a label."""
    strain: float
    """The mean cost of their labels."""
    spare_labels: list[SpareLabel]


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
        for plot in attempt.plots if attempt.sheet.plan.highlights else ():
            highlight_labelled(attempt.sheet, plot)
        return self._finished(attempt)

    def _finished(self, attempt: _Attempt) -> Drawing:
        sheet, frame, plots, *_ = attempt
        outlines = [handle.outline for handle in sheet.handles if handle.role in ("label", "text")]
        broken = partial(with_gaps, outlines=outlines, margin=0.1 * self.look.em)
        layers = [Layer(None, [*map(broken, frame.grids)])]
        layers += [Layer(plot.rect, [*plot.under, *map(broken, plot.drop_lines), *plot.marks]) for plot in plots]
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
            sheet.plan,
            attempt.spare_labels,
        )

    def _best_attempt(self) -> _Attempt:
        """Every name if they fit; else numbers and a key; of very many kernels, those that take the most time."""
        mode, plan = self.figure.labels, Plan(self.figure.legend == "outside")
        may_use_shapes = mode == "auto" and self.figure.legend != "none" and self.scene.encoder.has_shapes_to_spare
        if mode == "none" or (may_use_shapes and self._has_tangled_rows()):
            return self._attempt(plan._replace(shapes_in_legend=True), 0)
        room = max(1, int(self.page.width * self.page.height / self.look.em**2 / _ROOM_PER_LABEL))
        most = min(room, _MOST_LABELS) if mode == "auto" else min(2 * room, _MOST_ASKED_FOR)
        kernels = census([self._plot(*one, Axes(self.page, self.view)) for one in enumerate(self.scene.stages)], most)
        few = min(most // 3 + 1, _MOST_OF_MANY)
        count = few if mode == "auto" and kernels.total_count > most else len(kernels.top)
        if mode == "numbers":
            return self._numbered(plan, kernels, count)
        if mode == "names":
            return self._all_names(plan, kernels)
        if self.figure.legend == "none":
            return self._captioned(plan, kernels, count)
        if named := self._comfortably_named(plan, kernels, count):
            return named
        if may_use_shapes:
            return self._attempt(plan._replace(shapes_in_legend=True), 0)
        # A long key takes a third of the page, which kernels that take next to no time do not earn.
        weighty = sum(seconds >= _KEYED_SHARE * kernels.total_seconds for seconds in kernels.seconds)
        if count > _LONG_KEY and weighty < count:
            count = max(weighty, few)
            if named := self._comfortably_named(plan, kernels, count):
                return named
        numbered = self._numbered(plan, kernels, count)
        if numbered.labelled >= min(count, _MOST_OF_MANY / 2):
            return numbered
        return max(numbered, self._captioned(plan, kernels, count), key=lambda attempt: attempt.labelled)

    def _comfortably_named(self, plan: Plan, kernels: Census, count: int) -> _Attempt | None:
        """With names on the top `count`, unless numbers and a key would read better."""
        ink = sum(name_block(self.look, subject).width for subject in kernels.top[:count]) * self.look.small.size
        if count > 2 and ink > _MOST_INK * self.page.width * self.page.height:
            return None
        named = self._attempt(_saying(plan, captions.top_labelled(kernels, count)), count)
        if count == kernels.total_count:
            is_easy = named.strain <= _MOST_STRAIN - max(0, count - 12) / 2
            return named if named.labelled == count and (is_easy or count <= 2) else None
        # In a crowd, numbers would need the same long leaders as names.
        if named.labelled < count / 2 or named.strain > 2.5 * _MOST_STRAIN:
            return None
        return self._captioned(named.sheet.plan, kernels, named.labelled) if named.labelled < count else named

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
        count = count if count == total else min(count, _MOST_OF_MANY * 2)
        attempt = self._attempt(_saying(plan, captions.some_labelled(kernels, total - 1)), count)
        sheet, subjects = attempt.sheet, census(attempt.plots, _MOST_SPARE).top
        spare = [label for plot in attempt.plots for label in place_spare_labels(sheet, plot, subjects)]
        caption = captions.some_labelled(kernels, sum(one.key in sheet.label_costs for one in subjects) + len(spare))
        steady = self._finished(attempt._replace(spare_labels=spare))
        again = replace(self, steady=steady)._attempt(_saying(sheet.plan, caption), 0)
        # A steady sheet does not know where the markers are, and more labels may follow.
        again.sheet.space, again.sheet.steady = sheet.space, None
        return again

    def _key(self, kernels: Census, count: int) -> tuple[tuple[str, str], ...]:
        return tuple(dict.fromkeys(subject.entry for subject in kernels.top[:count]))

    def _numbered(self, plan: Plan, kernels: Census, count: int) -> _Attempt:
        def keyed(count: int) -> Plan:
            return plan._replace(numbered=self._key(kernels, count))

        while count > 1 and not self._outside(legend_entries(self.scene, self.figure, keyed(count)))[0].is_whole:
            count -= 1 + count // 16
        return self._captioned(keyed(count), kernels, count)

    def _captioned(self, plan: Plan, kernels: Census, count: int) -> _Attempt:
        """An attempt whose caption and key are true to the labels that found room."""
        while True:
            numbered = self._key(kernels, count) if plan.numbered else ()
            attempt = self._attempt(
                _saying(plan._replace(numbered=numbered), captions.top_labelled(kernels, count), count), count
            )
            if attempt.labelled >= count:
                return attempt
            count = attempt.labelled

    def _attempt(self, plan: Plan, count: int) -> _Attempt:
        """Draw everything, with labels on the `count` kernels in view that take the most time."""
        figure, look = self.figure, self.look
        scene = self.scene.with_kernel_shapes if plan.shapes_in_legend and figure.legend != "none" else self.scene
        entries = legend_entries(scene, figure, plan)
        is_pinned = legend.PIN_KEY in figure.pinned_labels
        is_outside = plan.legend_outside and entries and (self.steady or not is_pinned)
        table, margins = self._outside(entries) if is_outside else (None, Margins())
        held = [panel.axes.rect for panel in self.steady.panels] if self.steady else None
        frame = frame_for(figure, look, self.page, self.view, self._wording(plan), margins, held)
        sheet = Sheet(self.project, figure, look, self.page, plan, self.steady)
        plots = [self._plot(index, stage, frame.axes[index]) for index, stage in enumerate(scene.stages)]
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
        if sheet.homeless and not self.steady:
            return self._attempt(
                plan._replace(footnotes=tuple(dict.fromkeys((*plan.footnotes, *sheet.homeless)))), count
            )
        spare = self.steady.spare_labels if self.steady and figure.labels == "names" else []
        write_spare_labels(sheet, plots, spare)
        costs = [sheet.label_costs.get(subject.key) for subject in subjects]
        labelled = costs.index(None) if None in costs else count
        return _Attempt(sheet, frame, plots, labelled, sum(filter(None, costs)) / max(len(costs), 1), spare)

    @cached_property
    def _left_out(self) -> list[str]:
        return captions.left_out(self.scene, self.view)

    def _wording(self, plan: Plan) -> Wording:
        scene, annotations = self.scene, self.project.annotations
        notes = [
            f"{footnote_sign(n)} {annotations[key].text}" for n, key in enumerate(plan.footnotes) if key in annotations
        ]
        caption = [" ".join(part.split()) for part in (*notes, *self._left_out, plan.caption) if part]
        titles = [stage.title for stage in scene.stages]
        return Wording(titles, scene.work_units, caption, scene.sole_level, scene.cast.is_all_analytic)

    def _outside(self, entries: list[LegendEntry]) -> tuple[legend.Table, Margins]:
        headings = 2.5 * bool(self.figure.title) + 1.5 * bool(self.scene.stages[0].title) + bool(self._left_out)
        return legend.outside(self.look, self.page._replace(top=headings * self.look.em), entries)

    def _plot(self, index: int, stage: Stage, axes: Axes) -> Plot:
        encoder, count = stage.scene.encoder, len(stage.dots.owner)
        sizes = np.array([glyphs.marker_size(self.look, style, count) for style in encoder.markers[0]])[
            stage.style_codes
        ]
        piles = piles_of(stage.dots, sizes, axes)
        if piles and encoder.size.encoding == "none":
            sizes = nested(sizes, piles, stage.layers)
        where = partial(locate, self.project, stage, axes, self.page)
        return Plot(stage, Panel(axes, stage.key, stage.title, stage.dots.sized(sizes), where), index, piles)


def _saying(plan: Plan, caption: str, labelled: int = 1) -> Plan:
    """With a caption about which kernels are labelled, if some are not."""
    return plan._replace(caption=caption, highlights=bool(caption and labelled))
