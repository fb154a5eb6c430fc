"""Hundreds of names at once: each goes right beside its marker if that is plainly free, or is left out.

The solver weighs every label against every other, which suits dozens. This fills the room that it leaves.
"""

import numpy as np

from roofdesk.figure.drawing import Handle, SpareLabel
from roofdesk.figure.geometry import Box
from roofdesk.figure.kernel_labels import name_block
from roofdesk.figure.marks import MARKER_REACH
from roofdesk.figure.plotting import colour_of, least_size
from roofdesk.figure.sheet import Plot, Sheet
from roofdesk.figure.space import Ink, Prices, extents, upright, within
from roofdesk.figure.subjects import Subject

_SIDES = np.array([(1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (1, 1), (-1, -1), (-1, 1)], float)
"""The most preferred first."""
_BATCH = 64


def place_spare_labels(sheet: Sheet, plot: Plot, subjects: list[Subject]) -> list[SpareLabel]:
    """For those of `subjects` on `plot` that have no label yet. Earlier ones pick first."""
    waiting = [one for one in subjects if one.plot is plot and one.key not in sheet.label_costs]
    batches = (waiting[first : first + _BATCH] for first in range(0, len(waiting), _BATCH))
    return [label for batch in batches for label in _place_batch(sheet, plot, batch)]


def _place_batch(sheet: Sheet, plot: Plot, subjects: list[Subject]) -> list[SpareLabel]:
    em, blocks = sheet.look.small.size, [name_block(sheet.look, subject) for subject in subjects]
    dots = plot.stage.outer_dot[[subject.row for subject in subjects]]
    halves = np.array([(block.width / 2 + 0.1 * em, em / 2) for block in blocks])
    gaps = np.maximum(plot.spot_sizes[dots], least_size(sheet)) * MARKER_REACH + 0.08 * em
    offsets = _SIDES * (halves + gaps[:, None])[:, None]
    centres = (plot.panel.places[dots, None] + offsets).reshape(-1, 2)
    slabs = upright(*centres.T, *np.repeat(halves, len(_SIDES), axis=0).T)
    # Another marker that is as near as its own would make a label ambiguous.
    prices = Prices((1, 1, 1, 1, 0), (1, 1, 0, 0, 0), 0.3 * em)
    owners = np.repeat([plot.owner_of(subject.row) for subject in subjects], len(_SIDES))
    is_free = within(slabs, plot.rect.grown(-1)) & (sheet.space.cost(slabs, prices, owners) == 0)
    left, top, right, bottom = extents(slabs, 0.15 * em)
    labels, taken = [], []
    for index, (subject, block) in enumerate(zip(subjects, blocks, strict=True)):
        sides = is_free[index * len(_SIDES) : (index + 1) * len(_SIDES)]
        if sides.any() and block.width:
            side = int(sides.argmax())
            taken.append(row := index * len(_SIDES) + side)
            is_free &= (left > right[row]) | (right < left[row]) | (top > bottom[row]) | (bottom < top[row])
            dx, dy = offsets[index, side].tolist()
            labels.append(SpareLabel(plot.index, subject.ref, subject.key, block, (dx, dy), colour_of(*subject)))
    sheet.space.add(slabs[taken], Ink.TEXT)
    return labels


def write_spare_labels(sheet: Sheet, plots: list[Plot], labels: list[SpareLabel]) -> None:
    """Beside their markers, wherever those now are."""
    for index, ref, key, block, (dx, dy), colour in labels:
        plot = plots[index]
        row = plot.stage.scene.cast.row_of(ref)
        if row is None or key in sheet.label_costs or (dot := plot.stage.outer_dot[row]) < 0:
            continue
        x, y = plot.panel.places[dot].tolist()
        box = Box.sized(x + dx - block.width / 2, y + dy - block.height / 2, block.width, block.height)
        if plot.rect.contains(box.left, box.top) and plot.rect.contains(box.right, box.bottom):
            sheet.texts += block.at(box.centre, colour)
            sheet.handles.append(Handle("label", ref, box.corners, pin_key=key, offset=(dx, dy)))
            sheet.label_costs[key] = 0.0
            plot.labelled.append(row)
