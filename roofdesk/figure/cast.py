"""Every point that a figure shows, from all its runs and projections, as one table of columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from roofdesk.figure.geometry import Floats, Rows
from roofdesk.figure.visibility import Content
from roofdesk.model import hardware
from roofdesk.model.launches import Mask
from roofdesk.model.project import Ref
from roofdesk.model.record import cached_by_identity
from roofdesk.model.runs import Run
from roofdesk.model.whatif import project_point

Names = NDArray[np.object_]


@dataclass(frozen=True, eq=False)
class Cast:
    """A row per point. Projections come last."""

    refs: list[Ref]
    kernel_id: Names
    run_id: Names
    machine_id: Names
    op_class: Names
    rate: Floats
    work: Floats
    seconds: Floats
    time_share: Floats
    is_analytic: Mask
    intensity: Floats
    """A column for each of `hardware.LEVELS`; NaN where there is no marker."""
    source: dict[int, int]
    """By row of a projection: the row that it starts from."""

    def __len__(self) -> int:
        return len(self.refs)

    @cached_property
    def is_ghost(self) -> Mask:
        return np.arange(len(self)) >= len(self) - len(self.source)

    @cached_property
    def markers(self) -> tuple[Rows, Rows]:
        """Of each marker: its point's row, and the index of its level."""
        owner, level = np.nonzero(self.intensity > 0)
        return owner, level


@cached_by_identity(64)
def _refs(run: Run) -> list[Ref]:
    return [Ref("point", kernel_id, run.id) for kernel_id in run.kernel_ids]


def cast_of(content: Content) -> Cast:
    project = content.project
    refs: list[Ref] = []
    parts = [_columns(0)]
    for run_id, rows in content.rows.items():
        points, part = content.points[run_id], _columns(len(rows))
        own = _refs(project.runs[run_id])
        refs += [own[row] for row in rows.tolist()]
        part["kernel_id"] = np.array(points.kernel_ids, object)[rows]
        part["run_id"][:], part["machine_id"][:] = run_id, project.runs[run_id].machine_id
        part["op_class"], part["rate"] = points.bounds.main_op_class[rows], points.height[rows]
        part["seconds"], part["time_share"] = points.seconds[rows], points.time_share[rows]
        part["work"], part["is_analytic"] = points.bounds.work[rows], points.is_analytic[rows]
        for level, marked in content.markers[run_id].items():
            part["intensity"][marked, hardware.LEVELS.index(level)] = points.bounds.intensity[level][rows][marked]
        parts.append(part)
    source = {}
    for projection in project.projections.values():
        origin = Ref("point", projection.kernel_id, projection.run_id)
        if projection.figure_id != content.figure.id or origin not in refs:
            continue
        ghost = project_point(project, projection)
        levels = [level for level, intensity in ghost.intensity.items() if intensity > 0]
        if ghost.why_not_drawn or not ghost.attainable or not levels:
            continue
        # At the level that limits it, a ghost sits on the slope that explains it.
        level = ghost.limit if ghost.limit in levels else max(levels, key=lambda level: level == "DRAM")
        part = _columns(1)
        part["kernel_id"][0], part["run_id"][0] = projection.kernel_id, projection.run_id
        part["machine_id"][0] = projection.machine_id or project.runs[projection.run_id].machine_id
        part["op_class"][0], part["rate"][0] = ghost.op_class, ghost.attainable
        part["intensity"][0, hardware.LEVELS.index(level)] = ghost.intensity[level]
        source[len(refs)] = refs.index(origin)
        refs.append(Ref("projection", projection.id))
        parts.append(part)
    return Cast(refs, source=source, **{name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


def _columns(length: int) -> dict[str, np.ndarray]:
    return {
        **{name: np.full(length, "", object) for name in ("kernel_id", "run_id", "machine_id", "op_class")},
        **{name: np.full(length, np.nan) for name in ("rate", "work", "seconds", "time_share")},
        "is_analytic": np.zeros(length, bool),
        "intensity": np.full((length, len(hardware.LEVELS)), np.nan),
    }
