"""`roofdesk merge`, which also serves as git's merge driver."""

import argparse
from pathlib import Path

from roofdesk.cli.diff import MAX_LINES
from roofdesk.cli.output import printable
from roofdesk.errors import RoofdeskError
from roofdesk.model.phrases import counted
from roofdesk.model.project import Project
from roofdesk.model.teamwork.diff import as_text, differences, dispute
from roofdesk.model.teamwork.merge import SIDES, Merge
from roofdesk.model.teamwork.stamps import differ
from roofdesk.storage.session import has_content, load_session, write_session, writing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ours", type=Path, metavar="A", help="our copy")
    parser.add_argument("theirs", type=Path, metavar="B", help="their copy")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="SESSION", help="it may be A or B")
    parser.add_argument("--prefer", choices=SIDES, help="who wins every conflict: ours is A, theirs is B")
    parser.add_argument("--force", action="store_true", help="replace an output that holds other work")


def run(args: argparse.Namespace) -> None:
    # From before reading, as the output may be one of the two.
    with writing(args.output):
        ours, theirs = load_session(args.ours), load_session(args.theirs)
        merge = Merge(ours, theirs)
        conflicts = counted(len(merge.conflicts), "conflict")
        for conflict in merge.conflicts[:MAX_LINES]:
            words = dispute(conflict, ours, theirs)
            print(printable(f"Conflict: {words.subject}\n  ours:   {words.ours}\n  theirs: {words.theirs}"), flush=True)
        if merge.conflicts and not args.prefer:
            raise RoofdeskError(
                f"{conflicts}, so nothing was written. Pass --prefer ours or --prefer theirs, "
                "or decide them one by one with File > Merge a Copy in the window."
            )
        project = merge.result({conflict.address: args.prefer for conflict in merge.conflicts})
        if not args.force:
            _require_nothing_lost(args.output, project, merge, args.ours, args.theirs)
        write_session(project, args.output)
    if merge.conflicts:
        print(f"{conflicts} went to {args.prefer}.")
    print(printable(as_text(differences(ours, project, MAX_LINES))) or "Nothing new came in.")


def _require_nothing_lost(output: Path, project: Project, merge: Merge, *inputs: Path) -> None:
    """The output may be an earlier merge of these copies, but not a session that somebody has worked on."""
    if not has_content(output) or any(map(output.samefile, inputs)):
        return
    again = Merge(project, load_session(output))
    # An earlier merge may have given the same conflicts to the other side.
    disputed = {conflict.address for conflict in again.conflicts}
    is_new = disputed - {conflict.address for conflict in merge.conflicts}
    if is_new or differ(again.result(dict.fromkeys(disputed, "ours")), project):
        raise RoofdeskError(
            f"{output} holds work that is in neither copy, so it was not overwritten. "
            "Choose another name, or pass --force."
        )
