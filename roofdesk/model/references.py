"""What refers to what, and mending references to things that are gone."""

from collections.abc import Iterator

from msgspec.structs import replace

from roofdesk.model import edits
from roofdesk.model.project import Project
from roofdesk.model.stamps import Address


def repaired(project: Project) -> Project:
    """`project` as it would be had each missing thing been deleted in the window. Kernels and threads all stay."""
    runs = {
        run_id: run if run.machine_id in ("", *project.machines) else replace(run, machine_id="")
        for run_id, run in project.runs.items()
    }
    figures = {
        figure_id: figure if figure.view_from in ("", *project.figures) else replace(figure, view_from="")
        for figure_id, figure in project.figures.items()
    }
    project = replace(project, runs=runs, figures=figures)
    if not (project.annotations or project.projections or project.views):
        return project
    return replace(edits.prune(project), kernels=project.kernels)


def needs(project: Project) -> Iterator[tuple[Address, Address]]:
    """Each thing that depends on another, with what it needs. A point is ("points", run, kernel)."""
    for run in project.runs.values():
        yield ("runs", run.id, "machine_id"), ("machines", run.machine_id)
        # Numbers typed over a kernel's launches are only part of it.
        for kernel_id in run.launches.kernel_ids if run.entries else ():
            if kernel_id in run.entries:
                yield ("runs", run.id, "entries", kernel_id), ("points", run.id, kernel_id)
    for annotation in project.annotations.values():
        address = ("annotations", annotation.id)
        yield address, ("figures", annotation.figure_id)
        for anchor in filter(None, (annotation.anchor, annotation.end)):
            if anchor.kind == "point":
                yield address, ("points", anchor.run_id, anchor.id)
            elif anchor.kind == "ceiling" and (found := project.find_ceiling(anchor.id)):
                yield address, ("machines", found[0].id, "ceilings", anchor.id)
    for projection in project.projections.values():
        address = ("projections", projection.id)
        yield address, ("figures", projection.figure_id)
        yield address, ("points", projection.run_id, projection.kernel_id)
        yield address, ("machines", projection.machine_id)
    for view in project.views.values():
        yield ("views", view.id), ("figures", view.figure_id)
    for machine in project.machines.values():
        for resource, ceiling_id in machine.references.items():
            yield ("machines", machine.id, "references", resource), ("machines", machine.id, "ceilings", ceiling_id)
