"""Finding room for upright labels: beside what they name if possible, else further off, on a leader.

Labels are placed one after another, each where it costs least. If some end up badly, those go first in another round,
and the cheapest round is kept. Nothing is random, so a figure always comes out the same.
"""

import math
from typing import NamedTuple

import numpy as np

from roofdesk.figure.geometry import XY, Box, Floats
from roofdesk.figure.glyphs import shortened
from roofdesk.figure.space import FORBIDDEN, NOBODY, Ink, Prices, Space, of_box, of_segments, upright, within
from roofdesk.figure.text import Block
from roofdesk.model.figures import Offset

_ANGLES = np.radians(np.arange(16) * 22.5)
_COS, _SIN = np.cos(_ANGLES), np.sin(_ANGLES)
_SIDE_X, _SIDE_Y = (1.42 * _COS).clip(-1, 1), (1.42 * _SIN).clip(-1, 1)
_ANGLE_COSTS = np.array([0, 1.2, 1.8, 1.9, 1.2, 2.2, 2.2, 1.6, 0.5, 1.5, 2.0, 2.0, 1.0, 1.8, 1.6, 1.1])
_RINGS = (np.array([0.9, 1.5, 2.2, 3.1, 4.2]), np.array([5.6, 7.5, 10, 13, 17, 22]))
"""Lengths of leaders, in ems: those tried when no place beside is good, and the last resort."""
_LEADER_COST, _COST_PER_EM = 5.0, 1.7
_LEADER_PRICES = Prices((60, 9, 1.0, 6, 0), own_is_free=True)
_SHORTLIST, _ROUNDS, _MOST_RETRIED = 20, 4, 24
_GOOD = 7.0


class Home(NamedTuple):
    """A place that a label may sit beside."""

    x: float
    y: float
    radius: float
    cost: float = 0.0


class Request(NamedTuple):
    block: Block
    homes: tuple[Home, ...]
    """Offsets count from the first."""
    bounds: Box
    owner: int = NOBODY
    fixed: Offset | None = None
    padding: float = 0.0
    may_lead: bool = True
    must_lead: bool = False
    may_cover_home: bool = False
    insists: bool = False
    """If there is no free place, take the least bad."""


class Placed(NamedTuple):
    box: Box
    leader: tuple[XY, XY] | None
    cost: float
    crosses: bool = False


def place_all(space: Space, requests: list[Request], *, retry: bool = True) -> list[Placed | None]:
    """A place for each request, or None; all are added to `space`. Earlier requests get the first pick."""
    start, order = space.count, sorted(range(len(requests)), key=lambda index: requests[index].fixed is None)
    free = sum(request.fixed is None for request in requests)
    best: tuple[float, list[Placed | None]] = (math.inf, [])
    for _ in range(_ROUNDS if retry and 1 < free <= _MOST_RETRIED else 1):
        space.count = start
        placed: list[Placed | None] = [None] * len(requests)
        for index in order:
            placed[index] = _place(space, requests[index])
            _reserve(space, placed[index])
        costs = [one.cost if one else 200.0 for one in placed]
        best = min(best, (sum(costs), placed), key=lambda round_: round_[0])
        new_order = sorted(order, key=lambda index: (requests[index].fixed is None, costs[index] < _GOOD))
        if new_order == order:
            break
        order = new_order
    if best[1] is not placed:
        space.count = start
        for one in best[1]:
            _reserve(space, one)
    return best[1]


def _reserve(space: Space, placed: Placed | None) -> None:
    if placed:
        space.add(of_box(placed.box), Ink.TEXT)
        if placed.leader:
            space.add(of_segments(np.array(placed.leader), 0.6), Ink.LINE)


def _half_size(request: Request) -> XY:
    block = request.block
    return block.width / 2 + 0.1 * block.font.size + request.padding, block.height / 2 + request.padding


def _box(request: Request, x: float, y: float) -> Box:
    half_width, half_height = _half_size(request)
    return Box(x - half_width, y - half_height, x + half_width, y + half_height)


def _leader(request: Request, box: Box) -> tuple[XY, XY] | None:
    """From the box to the nearest home, unless it is right beside one."""
    em = request.block.font.size

    def distance(home: Home) -> float:
        return math.dist(home[:2], box.nearest(home.x, home.y)) - home.radius

    if min(map(distance, request.homes)) < 0.42 * request.homes[0].radius + 0.45 * em:
        return None
    home = min(
        (home for home in request.homes if home.radius or len(request.homes) == 1),
        key=distance,
        default=request.homes[0],
    )
    return shortened(box.nearest(home.x, home.y), (home.x, home.y), 0, home.radius * 0.85)


def _place(space: Space, request: Request) -> Placed | None:
    (half_width, half_height), em = _half_size(request), request.block.font.size
    if request.fixed is not None:
        home, bounds = request.homes[0], request.bounds
        x = max(min(home.x + request.fixed[0], bounds.right - half_width), bounds.left + half_width)
        y = max(min(home.y + request.fixed[1], bounds.bottom - half_height), bounds.top + half_height)
        return Placed(box := _box(request, x, y), _leader(request, box), 0.0)
    prices = Prices((FORBIDDEN, FORBIDDEN, 26, 24, 2.5), (1.5, 9, 0.6, 2, 0), 0.55 * em)
    homes = np.array(request.homes)
    markers = homes[homes[:, 2] > 0] if homes[:, 2].any() else homes
    best: tuple[float, Floats] = (math.inf if request.insists else FORBIDDEN, np.zeros(0))
    for rings in (*(() if request.must_lead else (np.zeros(1),)), *(_RINGS if request.may_lead else ())):
        leads = bool(rings[0])
        if best[0] <= _LEADER_COST + _COST_PER_EM * rings[0] and leads:
            break
        x, y, radius, home_cost = (column[:, None, None] for column in (markers[:2] if leads else homes).T)
        reach = rings[:, None] * em
        across = x + _SIDE_X * (half_width + radius + 0.08 * em) + _COS * reach
        down = y + _SIDE_Y * (half_height + radius + 0.08 * em) + _SIN * reach
        costs = (
            home_cost + _ANGLE_COSTS * (0.4 if leads else 1) + (_LEADER_COST + _COST_PER_EM * rings[:, None]) * leads
        )
        if request.may_cover_home and not leads:
            across[0, 0, 1], down[0, 0, 1], costs[0, 0, 1] = x[0, 0, 0], y[0, 0, 0], -1
        if request.insists:
            bounds = request.bounds
            across = across.clip(bounds.left + half_width + 0.01, bounds.right - half_width - 0.01)
            down = down.clip(bounds.top + half_height + 0.01, bounds.bottom - half_height - 0.01)
        slabs = upright(across.ravel(), down.ravel(), half_width, half_height)
        inside = np.flatnonzero(within(slabs, request.bounds))
        if not len(inside):
            continue
        slabs, costs = slabs[inside], costs.ravel()[inside]
        # With a leader there is no doubt about which marker is meant, so near ones matter less.
        own_prices = prices._replace(nearing=(1.5, 3, 0.6, 1, 0)) if leads else prices
        costs = costs + space.cost(slabs, own_prices, request.owner)
        if leads:
            shortlist = np.argsort(costs, kind="stable")[:_SHORTLIST]
            slabs, costs = slabs[shortlist], costs[shortlist]
            ends = markers[inside[shortlist] // (len(rings) * len(_ANGLES)), :2]
            starts = ends.clip(slabs[:, :2] - slabs[:, 4:], slabs[:, :2] + slabs[:, 4:])
            crossing = space.cost(of_segments(np.hstack([starts, ends]), 0.4), _LEADER_PRICES, request.owner)
            costs = costs + crossing
        if costs.min() < best[0]:
            best = float(costs.min()), slabs[costs.argmin()]
    if not len(best[1]):
        return None
    box = _box(request, float(best[1][0]), float(best[1][1]))
    crosses = best[0] > 20 and bool(space.cost(best[1][None], Prices((0, 0, 1, 1, 0)))[0])
    return Placed(box, _leader(request, box), best[0], crosses)
