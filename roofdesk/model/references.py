"""Mending references to things that are gone."""

from msgspec.structs import replace

from roofdesk.model import edits
from roofdesk.model.project import Project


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
