"""Labels along the roofs. A place is the share of the visible line at which it sits, and its lift off the line."""

import math
from typing import NamedTuple

import numpy as np

from roofdesk.figure.drawing import Handle
from roofdesk.figure.geometry import XY, Floats, between
from roofdesk.figure.marks import lines
from roofdesk.figure.plotting import DrawnRoof
from roofdesk.figure.sheet import Plot, Sheet
from roofdesk.figure.space import FORBIDDEN, Ink, Prices, extents, turned, within
from roofdesk.figure.text import Block, outline_of
from roofdesk.model.figures import Offset
from roofdesk.model.project import Ref

_PLACES = np.linspace(0, 1, 15)
_ROWS = np.array([1, -1, 2, -2, 3, -3])
"""Lines of text above (positive) and below the roof."""
_ROW_COSTS = np.array([0, 2.5, 16, 17, 24, 25])
_SHORTER_COST, _WORST_COST = 22, 150


class _Line(NamedTuple):
    start: XY
    length: float
    cos: float
    sin: float

    def slabs(self, along: Floats | float, lift: Floats | float, block: Block) -> Floats:
        x = self.start[0] + along * self.cos + lift * self.sin
        y = self.start[1] + along * self.sin - lift * self.cos
        return turned(x, y, self.cos, self.sin, block.width / 2 + 0.15 * block.font.size, block.height / 2)


def label_roofs(sheet: Sheet, plot: Plot, roofs: list[DrawnRoof]) -> None:
    """Pinned labels first, then the flat roofs from the top down, then the slopes; guides give way."""

    def key_of(drawn: DrawnRoof) -> str:
        return plot.key(drawn.roof.ceilings[0].id if drawn.roof.ceilings else drawn.roof.texts[0])

    def order(drawn: DrawnRoof) -> tuple[bool, bool, bool, float]:
        roof = drawn.roof
        return key_of(drawn) not in sheet.figure.pinned_labels, not roof.is_reference, roof.is_slope, -roof.log_rate

    for drawn in sorted(roofs, key=order):
        key, length = key_of(drawn), math.dist(drawn.start, drawn.end)
        if length < sheet.look.em:
            continue
        line = _Line(drawn.start, length, *((b - a) / length for a, b in zip(drawn.start, drawn.end, strict=True)))
        blocks = [sheet.look.block(text) for text in drawn.roof.texts]
        if offset := sheet.fixed_offset(key):
            said = {text.text for text in sheet.steady.texts} if sheet.steady else set()
            fitting = (block for block in blocks if block.width < length * 1.2)
            block = next((block for block in blocks if block.lines[0] in said), None) or next(fitting, blocks[-1])
            _write(sheet, plot, drawn, line, block, offset, key, crosses=False)
        elif found := _best_place(sheet, plot, drawn, line, blocks):
            _write(sheet, plot, drawn, line, found[0], found[1], key, crosses=found[2])


def _best_place(
    sheet: Sheet, plot: Plot, drawn: DrawnRoof, line: _Line, blocks: list[Block]
) -> tuple[Block, Offset, bool] | None:
    em = sheet.look.small.size
    prices = Prices((FORBIDDEN, FORBIDDEN, 34, 18, 3), (0.5, 3, 7, 1, 0), 0.45 * em)
    rows, places = np.repeat(_ROWS, len(_PLACES)), np.tile(_PLACES, len(_ROWS))
    lift = np.sign(rows) * em * (0.76 + 1.12 * (np.abs(rows) - 1))
    # Flat roofs are labelled at their right ends, slopes towards their left, where kernels are few.
    preference = np.repeat(_ROW_COSTS, len(_PLACES)) + 5 * (
        np.abs(places - 0.08) if drawn.roof.is_slope else 1 - places
    )
    best: tuple[float, Block, Offset, Floats] | None = None
    for index, block in enumerate(blocks):
        # Dropping a machine's name costs little, since the colour gives it too.
        penalty = _SHORTER_COST * max(0, index - len(blocks) + 3) + 6 * (index > 0)
        if best and best[0] <= penalty + 3:
            break
        half = block.width / 2 + 0.4 * em
        spare = line.length - 2 * half
        along = half + places * spare if spare >= 0 else line.length - half - (1 - places) * spare
        slabs = line.slabs(along, lift, block)
        inside = np.flatnonzero(within(slabs, plot.rect.grown(-0.5)))
        if not len(inside):
            continue
        costs = preference[inside] + penalty + max(0.0, -spare) / em * 1.2
        costs += sheet.space.cost(slabs[inside], prices, drawn.owner)
        choice = inside[int(costs.argmin())]
        if costs.min() < (best[0] if best else _WORST_COST):
            best = (
                float(costs.min()),
                block,
                (float(along[choice]) / line.length * 100, float(lift[choice])),
                slabs[choice],
            )
    if best is None:
        return None
    return best[1], best[2], bool(sheet.space.cost(best[3][None], Prices((0, 0, 1, 1, 0)))[0])


def _write(
    sheet: Sheet, plot: Plot, drawn: DrawnRoof, line: _Line, block: Block, offset: Offset, key: str, *, crosses: bool
) -> None:
    along, lift = offset[0] / 100 * line.length, offset[1]
    slab = line.slabs(along, lift, block)
    left, top, right, bottom = (float(side[0]) for side in extents(slab))
    bounds = sheet.page if key in sheet.figure.pinned_labels else plot.rect
    if right - left > bounds.width or bottom - top > bounds.height:
        return
    dx = max(0.0, bounds.left - left) + min(0.0, bounds.right - right)
    dy = max(0.0, bounds.top - top) + min(0.0, bounds.bottom - bottom)
    if key not in sheet.figure.pinned_labels and (dx or dy):
        # While panning, a label slides along its roof to stay in view.
        shift = dx / line.cos if abs(dx) > abs(dy) or abs(line.sin) < 0.05 else dy / line.sin
        along += shift
        slab, dx, dy = line.slabs(along, lift, block), 0.0, 0.0
        if not within(slab, bounds.grown(0.5))[0] or not 0 <= along <= line.length:
            return
    slab[0, :2] += dx, dy
    centre = float(slab[0, 0]), float(slab[0, 1])
    texts = block.at(centre, drawn.roof.colour, math.degrees(math.atan2(line.sin, line.cos)))
    if not texts:
        return
    outline = outline_of(texts[0])
    if crosses:
        sheet.mask(outline)
    if abs(lift) > 1.3 * block.height:
        # The leader runs from the label's left end, where it passes the ends of the labels between.
        start = along - block.width / 2 - 0.25 * block.height
        foot = between(drawn.start, drawn.end, min(max((start - block.height) / line.length, 0), 1))
        head = line.slabs(start, lift, block)[0, :2] + (dx, dy)
        leader = (float(head[0]), float(head[1])), foot
        sheet.backing.append(lines(sheet.look.pen(drawn.roof.colour, 0.45), leader))
        sheet.reserve_lines(leader, Ink.LINE)
    sheet.texts += texts
    sheet.space.add(slab, Ink.TEXT)
    ref = Ref("ceiling", drawn.roof.ceilings[0].id) if drawn.roof.ceilings else sheet.figure_ref
    gearing = (line.cos * 100 / line.length, line.sin), (line.sin * 100 / line.length, -line.cos)
    sheet.offer(Handle("label", ref, outline, pin_key=key, offset=offset, gearing=gearing))
