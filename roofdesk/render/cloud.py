"""Painting up to millions of equal markers as one image, in a time that follows the pixels more than the markers.

Each marker's centre marks a pixel. The marker's antialiased shape is then stamped on every marked pixel, keeping the
highest coverage: by indexing while they are few, and by shifting whole bands of the image when they are many.
"""

import math
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPolygonF

from roofdesk.figure.marks import SHAPES, Cloud, Spots

Pixels = NDArray[np.uint8]
Stamp = list[tuple[int, list[tuple[int, int]]]]
"""Each level of coverage, rising, with the (dy, dx) of the pixels that have it."""

# Chunks and bands are sized to stay in the processor's cache.
_CHUNK_SPOTS = 32_768
_BAND_PIXELS = 150_000
_COVERAGE_STEP = 51
_INDEXING_COST = 100
"""Setting one pixel by its index takes as long as shifting this many."""


class _Grid(NamedTuple):
    """The image's pixels. `left` and `top` are in points."""

    left: float
    top: float
    width: int
    height: int
    pixels_per_pt: float


_last_painted: WeakKeyDictionary[Spots, tuple[object, QPoint, QImage]] = WeakKeyDictionary()


def paint_cloud(painter: QPainter, cloud: Cloud, pixels_per_pt: float) -> None:
    """`painter` is in page points, and clipped to the cloud's axes. Safe on any thread."""
    grid = _grid_for(painter, cloud, pixels_per_pt)
    look = (cloud[1:], grid)
    painted = _last_painted.get(cloud.spots)
    if painted is None or painted[0] != look:
        painted = _last_painted[cloud.spots] = (look, *_image(cloud, grid))
    _, corner, image = painted
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
    painter.translate(grid.left, grid.top)
    painter.scale(1 / pixels_per_pt, 1 / pixels_per_pt)
    painter.drawImage(corner, image)
    painter.restore()


def _grid_for(painter: QPainter, cloud: Cloud, pixels_per_pt: float) -> _Grid:
    """Pixels that coincide with the device's, with a margin for markers whose centres are just out of view."""
    rect, margin = cloud.axes.rect, _reach(cloud.size * pixels_per_pt) + 1
    corner = painter.deviceTransform().map(QPointF(rect.left, rect.top))
    return _Grid(
        rect.left - (margin + round(corner.x(), 3) % 1) / pixels_per_pt,
        rect.top - (margin + round(corner.y(), 3) % 1) / pixels_per_pt,
        math.ceil(rect.width * pixels_per_pt) + 2 * margin + 1,
        math.ceil(rect.height * pixels_per_pt) + 2 * margin + 1,
        pixels_per_pt,
    )


def _reach(size_px: float) -> int:
    """How many pixels a marker of any shape extends from the one at its centre."""
    return max(1, round(size_px * 0.72))


def _image(cloud: Cloud, grid: _Grid) -> tuple[QPoint, QImage]:
    """The cloud's image, cropped to its content, and its corner in the grid."""
    left, centres = _centres(cloud, grid)
    rows = np.flatnonzero(centres.max(axis=1, initial=0))
    if not len(rows):
        return QPoint(), QImage()
    size_px = round(cloud.size * grid.pixels_per_pt, 2)
    reach, top = _reach(size_px), int(rows[0])
    coverage = _stamped(centres[top : rows[-1] + 1], _stamp(cloud.shape, size_px), reach)
    height, width = coverage.shape
    image = QImage(coverage.data, width, height, width, QImage.Format.Format_Indexed8)
    rgb = QColor(cloud.colour).rgb() & 0xFFFFFF
    image.setColorTable([alpha << 24 | rgb for alpha in range(256)])
    return QPoint(left - reach, top - reach), image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


def _centres(cloud: Cloud, grid: _Grid) -> tuple[int, Pixels]:
    """The first column that holds a marker's centre, and from there on 255 in each pixel that holds one."""
    axes, spots = cloud.axes, cloud.spots
    # As the spots are sorted by x, bisection gives each column's spots without a look at the rest.
    edges = grid.left + np.arange(grid.width + 1) / grid.pixels_per_pt
    log_edges = axes.log_view[0] + (edges - axes.rect.left) / axes.decade[0]
    starts = np.searchsorted(spots.log_x, log_edges.astype(np.float32))
    used = np.flatnonzero(np.diff(starts))
    if not len(used):
        return 0, np.zeros((0, 0), np.uint8)
    starts = starts[used[0] : used[-1] + 2]
    width = len(starts) - 1
    rows_per_decade = axes.decade[1] * grid.pixels_per_pt
    # A spare row above and below takes the spots that are out of view.
    log_top = axes.log_view[3] + ((axes.rect.top - grid.top) * grid.pixels_per_pt + 1) / rows_per_decade
    marked = np.zeros((grid.height + 2) * width, np.uint8)
    columns = np.arange(width)
    for first in range(starts[0], starts[-1], _CHUNK_SPOTS):
        last = min(first + _CHUNK_SPOTS, starts[-1])
        rows = np.float32(log_top) - spots.log_y[first:last]
        rows *= np.float32(rows_per_decade)
        indices = rows.clip(0, grid.height + 1, out=rows).astype(np.intp)
        indices *= width
        indices += np.repeat(columns, np.diff(starts.clip(first, last)))
        marked[indices] = 255
    return int(used[0]), marked.reshape(-1, width)[1:-1]


def _stamped(centres: Pixels, stamp: Stamp, reach: int) -> Pixels:
    """The coverage of a marker on each centre, in an image that is `reach` larger on every side."""
    padded = np.pad(centres, reach)
    height, width = padded.shape
    # With the padding, a shift in two dimensions is one offset into the flat image.
    offsets = [(level, [dy * width + dx for dy, dx in places]) for level, places in stamp]
    source, coverage = padded.ravel(), np.zeros(height * width, np.uint8)
    end = source.size - reach * width - reach
    for first in range(reach * width + reach, end, _BAND_PIXELS):
        band = source[first : min(first + _BAND_PIXELS, end)]
        if np.count_nonzero(band) * _INDEXING_COST < band.size:
            _stamp_by_index(coverage, np.flatnonzero(band != 0) + first, offsets)
        else:
            _stamp_by_shifting(coverage, band, first, offsets)
    return coverage.reshape(height, width)


def _stamp_by_index(coverage: Pixels, centres: NDArray[np.intp], offsets: list[tuple[int, list[int]]]) -> None:
    for level, shifts in offsets:
        indices = np.add.outer(centres, shifts).ravel()
        coverage[indices] = np.maximum(coverage[indices], level)


def _stamp_by_shifting(coverage: Pixels, band: Pixels, first: int, offsets: list[tuple[int, list[int]]]) -> None:
    for level, shifts in offsets:
        ink = band & np.uint8(level)
        for shift in shifts:
            target = coverage[first + shift : first + shift + band.size]
            np.maximum(target, ink, out=target)


@lru_cache(maxsize=64)
def _stamp(shape: str, size_px: float) -> Stamp:
    reach = _reach(size_px)
    side = 2 * reach + 1
    image = QImage(side, side, QImage.Format.Format_Alpha8)
    image.fill(0)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(Qt.GlobalColor.black)
        painter.translate(side / 2, side / 2)
        painter.drawPolygon(QPolygonF([QPointF(x * size_px, y * size_px) for x, y in SHAPES[shape]]))
    alpha = np.frombuffer(image.constBits(), np.uint8).reshape(side, -1)[:, :side]
    levels = np.round(alpha / _COVERAGE_STEP).astype(int) * _COVERAGE_STEP
    return [
        (level, [(dy, dx) for dy, dx in (np.argwhere(levels == level) - reach).tolist()])
        for level in sorted(set(levels.ravel().tolist()) - {0})
    ]
