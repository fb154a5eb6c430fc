"""`roofdesk merge`, which also serves as git's merge driver."""

import argparse
from pathlib import Path

from roofdesk.cli.diff import MAX_LINES
from roofdesk.cli.output import printable
from roofdesk.errors import RoofdeskError
from roofdesk.model.diff import as_text, differences, dispute
from roofdesk.model.merge import SIDES, Merge
from roofdesk.model.phrases import counted
from roofdesk.storage.session import load_session, write_session, writing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ours", type=Path, metavar="A", help="our copy")
    parser.add_argument("theirs", type=Path, metavar="B", help="their copy")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="SESSION", help="it may be A or B")
    parser.add_argument("--prefer", choices=SIDES, help="who wins every conflict: ours is A, theirs is B")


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
        write_session(project, args.output)
    if merge.conflicts:
        print(f"{conflicts} went to {args.prefer}.")
    print(printable(as_text(differences(ours, project, MAX_LINES))) or "Nothing new came in.")
