"""The ranges that show everything, with room for the roofs' labels."""

from collections.abc import Iterable

import numpy as np

from roofdesk.figure.scene import Scene
from roofdesk.model.figures import Annotation, View
from roofdesk.model.record import cached_by_identity
from roofdesk.model.units import LARGEST, SMALLEST

_EMPTY = View(0.01, 1000, 1e9, 1e14)


@cached_by_identity(12)
def fitted_view(*scenes: Scene) -> View:
    """All in log10: the extremes of the points and the ridges, widened."""
    xs: list[float] = []
    ys: list[float] = []
    stages = [stage for scene in scenes for stage in scene.stages]
    for stage in stages:
        columns: list[tuple[np.ndarray, np.ndarray]] = [(stage.dots.log_x, stage.dots.log_y)]
        columns += [(spots.log_x, spots.log_y) for spots, _ in stage.launches]
        for log_x, log_y in columns:
            if len(log_x):
                xs += [float(np.min(log_x)), float(np.max(log_x))]
                ys += [float(np.min(log_y)), float(np.max(log_y))]
    roofs = [roof for stage in stages for roof in stage.roofs]
    ridges = [ridge for roof in roofs for ridge in roof.ridges]
    flats = [roof.log_rate for roof in roofs if not roof.is_slope]
    slopes = [roof.log_rate for roof in roofs if roof.is_slope]
    if not (xs or roofs):
        return _EMPTY
    left, right = _range([*xs, *ridges] or [-1, 2], 0.11, 0.1, 1.5)
    if ridges:
        # Slopes and flats must be long enough to carry their labels.
        reach = max(0.3 * (right - left), 0.7 if xs else 1.5)
        left = min(left, min(ridges) - reach * 0.6, max(ridges) - reach * 1.5)
        right = max(right, max(ridges) + reach * 0.8, min(ridges) + reach * 1.6)
        starts = [ridge for roof in roofs if not roof.is_slope for ridge in roof.ridges]
        right = max(right, *(start + 0.5 * (start - left) for start in starts))
    if slopes and not flats:
        ys += [max(slopes) + float(np.mean([left, right])), min(slopes) + (min(xs) if xs else left)]
    bottom, top = _range([*ys, *flats], 0.12, 0.13, 1.0)
    if slopes and flats:
        highest = max([*ys, *flats])
        bottom, top = min(bottom, highest - 1), highest + 0.13 * max(highest - min([*ys, *flats]), 1)
        bottom = min(bottom, max(min(slopes) + left, min(flats) - 0.42 * (right - left)))
        top = max(top, max(flats) + 0.12 * (top - bottom))
    return View(
        *(10.0 ** min(max(value, -90 + index), 90 + index) for index, value in enumerate((left, right, bottom, top)))
    )


def including(view: View, annotations: Iterable[Annotation]) -> View:
    """`view`, widened only if an annotation at a data position would be out of sight."""
    x_min, x_max, y_min, y_max = view.x_min, view.x_max, view.y_min, view.y_max
    for annotation in annotations:
        for anchor in (annotation.anchor, annotation.end):
            if anchor and anchor.kind == "data":
                if annotation.kind != "hguide" and SMALLEST <= anchor.x <= LARGEST and not x_min <= anchor.x <= x_max:
                    x_min, x_max = min(x_min, anchor.x / 1.5), max(x_max, anchor.x * 1.5)
                if annotation.kind != "vguide" and SMALLEST <= anchor.y <= LARGEST and not y_min <= anchor.y <= y_max:
                    y_min, y_max = min(y_min, anchor.y / 1.5), max(y_max, anchor.y * 1.5)
    return View(x_min, x_max, y_min, y_max)


def _range(values: list[float], below: float, above: float, least: float) -> tuple[float, float]:
    low, high = min(values), max(values)
    spare = max(0.0, least - (high - low)) / 2
    span = max(high - low, least)
    return low - max(spare, below * span), high + max(spare, above * span)
