"""From input files and the common options to a project. The window and the command line come through here too."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from roofdesk.errors import Progress, ReadError, RoofdeskError, no_progress
from roofdesk.importers.contract import Imported, ReadOptions
from roofdesk.importers.registry import read_path
from roofdesk.model import adding, edits
from roofdesk.model.hardware import parse_op_class
from roofdesk.model.machines import Ceiling, Machine, parse_ceiling
from roofdesk.model.project import Project
from roofdesk.model.runs import Run
from roofdesk.storage.session import is_session, load_session

AnyPath = str | PathLike[str]

TYPED_MACHINE = "Custom machine"
MAX_ANSWERS = 5


@dataclass(frozen=True)
class InputOptions:
    """The command line's options of the same names."""

    machine: str | PathLike[str] | Machine | None = None
    ceilings: Sequence[str] = ()
    precision: str | None = None
    join: bool = False
    run_name: str | None = None
    choices: Mapping[str, str] = field(default_factory=dict)


class Loaded(NamedTuple):
    project: Project
    notices: list[str]
    """About the reading itself. `project_notices` has those about the runs."""


def load(
    *paths: AnyPath,
    machine: str | PathLike[str] | Machine | None = None,
    ceilings: Sequence[str] = (),
    precision: str | None = None,
    join: bool = False,
    choices: Mapping[str, str] | None = None,
) -> Project:
    """A project of sessions, profiles, tables and ceilings. The options are those of the command line."""
    options = InputOptions(machine, ceilings, precision, join, choices=choices or {})
    return add_inputs(None, read_inputs(paths, options), options).project


def read_inputs(
    paths: Iterable[AnyPath], options: InputOptions, progress: Progress = no_progress
) -> list[Project | Imported]:
    """The slow half of loading, which needs no project."""
    # A slip in the options should not wait for a long read.
    _ = [parse_ceiling(text) for text in options.ceilings], options.precision and parse_op_class(options.precision)
    reading = ReadOptions(options.choices, progress)
    return [load_session(path, progress) if is_session(path) else read_path(path, reading) for path in map(Path, paths)]


def add_inputs(base: Project | None, inputs: Sequence[Project | Imported], options: InputOptions) -> Loaded:
    """Add inputs to `base`. Without a base, the first session among them is kept whole and takes the rest."""
    session = next((item for item in inputs if isinstance(item, Project)), None) if base is None else None
    project = base or session or Project()
    parts = [_as_imported(item) for item in inputs if item is not session]
    found = joined(combined(parts)) if options.join else combined(parts)
    runs = [*(session.runs.values() if session else ()), *found.runs]
    if options.precision:
        runs = [edits.assume_precision(run, parse_op_class(options.precision)) for run in runs]
    if options.run_name:
        runs = [replace(r, name=options.run_name if len(runs) == 1 else f"{options.run_name} {r.name}") for r in runs]

    notices = [*found.notices, *(_choice_notice(found))]
    runs, machines = _assign_machines(project, runs, found, options, notices)
    if session:
        project = replace(project, runs={})
    project = edits.put(project, *(machine for machine in machines if machine.id in project.machines))
    return Loaded(adding.add_runs(project, runs, found.kernels, machines), notices)


def combined(parts: Sequence[Imported]) -> Imported:
    return Imported(
        tuple(run for part in parts for run in part.runs),
        {kernel_id: kernel for part in reversed(parts) for kernel_id, kernel in part.kernels.items()},
        tuple(machine for part in parts for machine in part.machines),
        tuple(notice for part in parts for notice in part.notices),
        tuple({choice.key: choice for part in parts for choice in part.choices}.values()),
    )


def joined(found: Imported) -> Imported:
    """`found`, with its runs as the parts of one."""
    from roofdesk.model.join import join_runs

    if len(found.runs) < 2:
        raise RoofdeskError("Joining needs two or more runs, such as FLOPs in one file and bytes or times in another.")
    run = join_runs(found.runs, found.kernels)
    spare = {part.machine_id for part in found.runs} - {run.machine_id}
    machines = tuple(machine for machine in found.machines if machine.id not in spare)
    return Imported((run,), found.kernels, machines, found.notices, found.choices)


def standalone_machines(found: Imported) -> list[Machine]:
    """Those that came in a file of ceilings, and not with a run."""
    used = {run.machine_id for run in found.runs}
    return [machine for machine in found.machines if machine.id not in used]


def resolve_machine(
    name_or_file: str | PathLike[str] | Machine | None, ceilings: Sequence[str] = (), project: Project | None = None
) -> Machine:
    """A machine of `project`, of a file or of the catalogue, with `ceilings` set. These alone also define one."""
    typed = [parse_ceiling(text) for text in ceilings]
    if name_or_file is None:
        if not typed:
            raise RoofdeskError('Give a machine: --machine "H100 SXM", or --ceiling "FP32=200 GFLOP/s" and so on.')
        return _with_ceilings(Machine(TYPED_MACHINE), typed)
    machine = name_or_file if isinstance(name_or_file, Machine) else _find_machine(name_or_file, project or Project())
    return _with_ceilings(machine, typed)


def _find_machine(name_or_file: AnyPath, project: Project) -> Machine:
    name, path = str(name_or_file).casefold(), Path(name_or_file)
    for machine in project.machines.values():
        if machine.name.casefold() == name:
            return machine
    # A folder of results is often named after its machine, so only a file outranks the catalogue.
    if path.is_file() or len(path.parts) > 1 or path.suffix.lower() in (".toml", ".json", ".csv", ".txt"):
        machines = _as_imported(read_inputs([path], InputOptions())[0]).machines
        if not machines:
            raise ReadError(
                path, "it holds no ceilings", remedy="Give a machine file, or a name from roofdesk machines."
            )
        return machines[0]
    from roofdesk.importers.machines.catalogue import find_machine

    partly = [machine for machine in project.machines.values() if name in machine.name.casefold()]
    return partly[0] if len(partly) == 1 else find_machine(str(name_or_file))


def _with_ceilings(machine: Machine, ceilings: Iterable[Ceiling]) -> Machine:
    project = edits.put(Project(), machine)
    for ceiling in ceilings:
        project = edits.set_ceiling(project, machine.id, ceiling)
    return project.machines[machine.id]


def _assign_machines(
    project: Project, runs: list[Run], found: Imported, options: InputOptions, notices: list[str]
) -> tuple[list[Run], list[Machine]]:
    """Each run with its machine, and the machines to add or update."""
    standalone = standalone_machines(found)
    if options.machine is not None:
        chosen = resolve_machine(options.machine, options.ceilings, edits.put(project, *found.machines))
        others = [machine for machine in standalone if machine.id != chosen.id]
        return [replace(run, machine_id=chosen.id) for run in runs], [chosen, *others]

    machines = {machine.id: machine for machine in found.machines}
    # Ceilings given beside a profile are meant for it, unless there are several sets.
    default = standalone[0] if len(standalone) == 1 else None
    if options.ceilings and not standalone and not (runs and all(run.machine_id for run in runs)):
        default = Machine(TYPED_MACHINE)
        machines[default.id] = default
    assigned = []
    for run in runs:
        if not run.machine_id:
            run = replace(run, machine_id=default.id if default else _guess_machine(project, run, notices))
        assigned.append(run)
    if options.ceilings:
        known = {**project.machines, **machines}
        for machine_id in {run.machine_id for run in assigned} & known.keys() or list(machines):
            machines[machine_id] = resolve_machine(known[machine_id], options.ceilings)
    return assigned, list(machines.values())


def _guess_machine(project: Project, run: Run, notices: list[str]) -> str:
    if run.id not in project.runs and (machine := adding.likely_machine(project, run)):
        notices.append(f"{run.name}: Judged against the session's {machine.name}. Pass --machine for another.")
        return machine.id
    if run.provenance.device:
        from roofdesk.importers.machines.catalogue import match_device

        if match := match_device(run.provenance.device):
            notices.append(
                f'{run.name}: It ran on {run.provenance.device}. For its roofs, pass --machine "{match.name}".'
            )
    return ""


def _choice_notice(found: Imported) -> Iterable[str]:
    for choice in found.choices:
        others = [f"{key} ({text})" for key, text in choice.answers.items() if key != choice.chosen]
        if len(others) > MAX_ANSWERS:
            others[MAX_ANSWERS:] = [f"and so on, up to {list(choice.answers)[-1]}"]
        if others and choice.chosen is not None:
            taken = choice.answers.get(choice.chosen, choice.chosen)
            yield f"{choice.question} Took {taken}. Pass --choose {choice.key}=VALUE for {', '.join(others)}."


def _as_imported(item: Project | Imported) -> Imported:
    if isinstance(item, Imported):
        return item
    left = item.annotations or item.threads
    notices = ("Only machines and runs are taken from a second session. roofdesk merge also takes notes and threads.",)
    return Imported(tuple(item.runs.values()), item.kernels, tuple(item.machines.values()), notices if left else ())
