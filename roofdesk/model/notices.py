"""What a reader must know before trusting a run's numbers."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from roofdesk.model import hardware
from roofdesk.model.names import display_names
from roofdesk.model.phrases import counted
from roofdesk.model.points import ABOVE_ROOF, Points, kept_launches, points_of
from roofdesk.model.project import Project
from roofdesk.model.runs import Run
from roofdesk.model.units import format_share

NEGLIGIBLE_WORK = 0.001
"""Compilers use odd precisions to load constants. Below this share of a kernel's work, they are not worth a notice."""


def project_notices(project: Project) -> list[str]:
    """Every run's notices, each with the run's name, and one for each kernel above its roof."""
    return [
        f"{run.name}: {notice}"
        for run in project.runs.values()
        for notice in (*run_notices(project, run), *_above_roof(project, points_of(project, run.id)))
    ]


def run_notices(project: Project, run: Run) -> list[str]:
    """What its file lacked, what its machine lacks, and which kernels cannot be drawn."""
    points = points_of(project, run.id)
    return [*run.provenance.notices, *_left_out(run), *_partial_bounds(points), *_not_drawn(project, points)]


def _left_out(run: Run) -> Iterator[str]:
    launches = kept_launches(run)
    if missing := int(launches.calls.sum() - launches.totals.calls.sum()):
        yield f"Left out of the totals, for lack of values that the others have: {counted(missing, 'launch')}."


def _partial_bounds(points: Points) -> Iterator[str]:
    bounds, machine = points.bounds, points.bounds.machine
    if machine is None:
        yield "No machine is chosen, so there are no roofs or limits."
        return
    for resource, ceiling in bounds.ceilings.items():
        if ceiling.resource != resource and (bounds.amounts[resource] > 0).any():
            if resource == hardware.UNSPECIFIED:
                yield f"Work of unspecified precision is judged against {ceiling.name}."
            else:
                yield f"{resource} work is judged against {ceiling.name}, a ceiling of unspecified precision."
    lacking = [
        resource
        for resource in sorted(bounds.unbounded, key=hardware.resource_order)
        if (bounds.amounts[resource] > (0 if hardware.is_level(resource) else NEGLIGIBLE_WORK * bounds.work)).any()
    ]
    if lacking:
        yield f"{machine.name} has no ceiling for {', '.join(lacking)}, so the bound is partial."
    if "DRAM" not in bounds.amounts and machine.reference("DRAM") and points.drawable.any():
        yield "DRAM traffic was not measured, so the bound is partial."


def _not_drawn(project: Project, points: Points) -> Iterator[str]:
    by_reason: dict[str, list[str]] = defaultdict(list)
    for row in np.flatnonzero(~points.drawable).tolist():
        by_reason[points.why_not_drawn(row)].append(points.kernel_ids[row])
    for reason, kernel_ids in by_reason.items():
        named = ", ".join(display_names(project)[kernel_id] for kernel_id in kernel_ids[:3])
        more = f" and {len(kernel_ids) - 3:,} more" if len(kernel_ids) > 3 else ""
        yield f"Not drawn ({reason}): {named}{more}."


def _above_roof(project: Project, points: Points) -> Iterator[str]:
    bounds = points.bounds
    for row in np.flatnonzero(bounds.fraction_of_roof > ABOVE_ROOF).tolist():
        name, share = project.kernels[points.kernel_ids[row]].name, format_share(bounds.fraction_of_roof.item(row))
        yield f"{name} is above its {bounds.limit[row]} roof, at {share}. Check the machine, precision and units."
