"""Edits that bring imported runs and machines into a project."""

import math
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from roofdesk.model import edits
from roofdesk.model.machines import Machine
from roofdesk.model.project import Project
from roofdesk.model.record import new_id
from roofdesk.model.runs import Kernel, Run

SAME_CEILING = 0.002
"""Ceilings read from two profiles of one device differ by the jitter of its clock."""


def same_machine(project: Project, machine: Machine) -> Machine | None:
    """The project's own copy of `machine`, if it has one."""

    def roofs(of: Machine) -> list[tuple[str, str, float]]:
        return sorted((ceiling.resource, ceiling.variant, ceiling.rate) for ceiling in of.ceilings.values())

    def matches(other: Machine) -> bool:
        return (
            other.name.startswith(machine.name)
            and len(other.ceilings) == len(machine.ceilings)
            and all(
                ours[:2] == theirs[:2] and math.isclose(ours[2], theirs[2], rel_tol=SAME_CEILING)
                for ours, theirs in zip(roofs(other), roofs(machine), strict=True)
            )
        )

    return next(filter(matches, project.machines.values()), None)


def add_runs(
    project: Project, runs: Iterable[Run], kernels: Mapping[str, Kernel], machines: Iterable[Machine] = ()
) -> Project:
    """Add runs, each named and identified apart from the others. Their machines are the project's or in `machines`."""
    runs = list(runs)
    adopted: dict[str, str] = {}
    for machine in machines:
        known = same_machine(project, machine)
        if known is None:
            known = edits.fresh_copy(machine) if machine.id in project.machines else machine
            if any(run.machine_id == machine.id for run in runs):
                taken = (other.name for other in project.machines.values())
                project = edits.put(project, replace(known, name=edits.unused_name(known.name, taken)))
            else:
                project = edits.add_machine(project, known)
        adopted[machine.id] = known.id
    for run in runs:
        added = replace(
            run,
            id=new_id() if run.id in project.runs else run.id,
            name=edits.unused_name(run.name, (other.name for other in project.runs.values())),
            machine_id=adopted.get(run.machine_id, run.machine_id),
        )
        project = _with_run(project, added, kernels)
    return project


def replace_measurements(project: Project, run_id: str, newer: Run, kernels: Mapping[str, Kernel]) -> Project:
    """Give a run the numbers of `newer`. Its name, machine, styling and the notes on surviving kernels stay."""
    run = replace(project.runs[run_id], launches=newer.launches, entries=newer.entries, provenance=newer.provenance)
    return edits.prune(_with_run(project, run, kernels))


def _with_run(project: Project, run: Run, kernels: Mapping[str, Kernel]) -> Project:
    # A kernel that the project knows keeps the name, tags and links that the user gave it.
    unknown = (kernels[kernel_id] for kernel_id in run.kernel_ids if kernel_id not in project.kernels)
    return edits.put(project, run, *unknown)


def likely_machine(project: Project, run: Run) -> Machine | None:
    """The project's machine that a new run without ceilings most likely ran on, if nothing speaks against it."""
    device = run.provenance.device
    others = [other for other in project.runs.values() if other.machine_id in project.machines]
    if device:
        on_device = [other for other in others if other.provenance.device == device]
        return project.machine_of(on_device[-1]) if on_device else None
    if len(project.machines) == 1:
        return next(iter(project.machines.values()))
    kernel_ids = set(run.kernel_ids)
    earlier = {other.machine_id for other in others if not kernel_ids.isdisjoint(other.kernel_ids)}
    return project.machines[earlier.pop()] if len(earlier) == 1 else None
