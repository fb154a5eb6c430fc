"""roofdesk whatif"""

from argparse import ArgumentParser, Namespace

from msgspec.structs import replace

from roofdesk.api.analysis import projection_json
from roofdesk.api.loading import resolve_machine
from roofdesk.api.results import machine_json
from roofdesk.cli.inputs import add_input_arguments, read_arguments
from roofdesk.cli.output import print_json, print_notices, print_table, printable
from roofdesk.cli.picking import add_picking_arguments, picked_kernels, print_left_out
from roofdesk.errors import RoofdeskError
from roofdesk.model import edits, hardware
from roofdesk.model.machines import parse_ceiling
from roofdesk.model.names import display_names
from roofdesk.model.notices import project_notices
from roofdesk.model.phrases import format_factor, format_seconds
from roofdesk.model.points import point_of
from roofdesk.model.project import Project
from roofdesk.model.scenarios import Projection
from roofdesk.model.units import format_rate
from roofdesk.model.whatif import describe, on_same_engine, outcome_of, parse_factor


def add_arguments(parser: ArgumentParser) -> None:
    add_input_arguments(parser)
    add_picking_arguments(parser, top=20)
    changes = parser.add_argument_group("changes, which can be combined")
    changes.add_argument("--to-precision", metavar="PRECISION", help="move the work to FP32, FP8 Tensor, ...")
    changes.add_argument("--cut-traffic", metavar="[LEVEL=]FACTOR", help="divide the bytes: 2, or DRAM=4 at one level")
    changes.add_argument("--to-ceiling", action="append", default=[], metavar="NAME=RATE", help='"DRAM=3 TB/s"')
    changes.add_argument("--to-machine", metavar="NAME_OR_FILE", help="run it on another machine")
    parser.add_argument("--json", action="store_true", help="print JSON, in base units")


def run(args: Namespace) -> None:
    if not (args.to_precision or args.cut_traffic or args.to_ceiling or args.to_machine):
        raise RoofdeskError("Give a change: --to-precision, --cut-traffic, --to-ceiling or --to-machine.")
    change = _change(args)
    project, notices = read_arguments(args)
    notices = [*notices, *project_notices(project)]
    if args.to_machine:
        machine = resolve_machine(args.to_machine, project=project)
        project, change = edits.put(project, machine), replace(change, machine_id=machine.id)
    picked = picked_kernels(project, args)
    projections = [
        replace(
            change,
            run_id=run_id,
            kernel_id=kernel_id,
            op_class=on_same_engine(change.op_class, point_of(project, run_id, kernel_id)),
        )
        for run_id, kernel_ids in picked.items()
        for kernel_id in kernel_ids
    ]
    notices += dict.fromkeys(filter(None, (outcome_of(project, projection).notice for projection in projections)))
    print_notices(notices)
    if args.json:
        machines = [machine_json(machine) for machine in project.machines.values()]
        kernels = [projection_json(project, projection) for projection in projections]
        print_json({"machines": machines, "kernels": kernels, "notices": notices})
        return
    print(printable(f"Projected bounds, not measurements: {describe(project, change)}\n"))
    header = ("Run", "Kernel", "Time", "At least", "Roof gain", "Most speed-up", "At most", "Limit")
    print_table(header, (_row(project, projection) for projection in projections), numeric=header[2:-1])
    print_left_out(project, picked)


def _change(args: Namespace) -> Projection:
    level_name, _, factor = (args.cut_traffic or "1").rpartition("=")
    level = hardware.find_level(level_name) if level_name else ""
    if level is None:
        raise RoofdeskError(f"{level_name!r} is not a memory level. Use one of {', '.join(hardware.LEVELS)}.")
    return Projection(
        "",
        "",
        "",
        op_class=hardware.parse_op_class(args.to_precision) if args.to_precision else "",
        traffic_factor=parse_factor(factor),
        traffic_level=level,
        ceiling_rates={ceiling.resource: ceiling.rate for ceiling in map(parse_ceiling, args.to_ceiling)},
    )


def _row(project: Project, projection: Projection) -> tuple[str, ...]:
    outcome = outcome_of(project, projection)
    return (
        project.runs[projection.run_id].name,
        display_names(project)[projection.kernel_id],
        format_seconds(point_of(project, projection.run_id, projection.kernel_id).seconds),
        format_seconds(outcome.seconds),
        format_factor(outcome.bound_gain),
        format_factor(outcome.speedup),
        format_rate(outcome.point.attainable, outcome.point.op_class),
        outcome.point.limit or "",
    )
