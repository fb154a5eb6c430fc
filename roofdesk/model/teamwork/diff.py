"""What differs between two sessions, and what is in conflict, in an engineer's words."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from roofdesk.model.launches import Launches
from roofdesk.model.phrases import counted
from roofdesk.model.project import Project
from roofdesk.model.teamwork.merge import SIDES, Conflict
from roofdesk.model.teamwork.stamps import (
    ABSENT,
    BOOKKEEPING,
    Address,
    content_of,
    divisible,
    parts_of,
    reordered,
    value_at,
)
from roofdesk.model.teamwork.wording import NOUNS, Wording
from roofdesk.model.threads import Thread

_GROUPS = {"title": "Session", "projections": "What-ifs", "threads": "Review", "views": "Named views"}
_MAX_STAKES = 3


class Difference(NamedTuple):
    group: str
    """Such as "Machines"."""
    text: str


class _Change(NamedTuple):
    address: Address
    old: Any
    new: Any


def differences(old: Project, new: Project, limit: int | None = None) -> list[Difference]:
    """What would turn `old` into `new`, with at most `limit` lines in a group. Pan and zoom are no difference."""
    wording, found = Wording(old, new), []
    changes = _changes((), content_of(old), content_of(new))
    by_field = {name: list(group) for name, group in groupby(changes, lambda change: change.address[0])}
    moved = reordered(old, new)
    for name in parts_of(old):
        group, listed = _GROUPS.get(name, name.capitalize()), by_field.get(name, [])
        lines = [_line(wording, change) for change in listed[:limit]]
        if rest := len(listed) - len(lines):
            lines.append(f"… and {counted(rest, 'more change')}")
        if name in moved:
            orders = (", ".join(member.name for member in getattr(project, name).values()) for project in (old, new))
            lines.append("Order " + " -> ".join(orders))
        if name == "threads" and (comments := len(_comment_ids(new) - _comment_ids(old))):
            lines.insert(0, counted(comments, "new comment"))
        found += [Difference(group, line) for line in lines]
    return found


def _comment_ids(project: Project) -> set[str]:
    return {key for thread in project.threads.values() for key in thread.comments}


def _changes(address: Address, old: Any, new: Any) -> Iterator[_Change]:
    if isinstance(old, Launches):
        yield from _launch_changes(address, old, new)
    elif old is ABSENT and isinstance(new, Thread):
        yield from (_Change((*address, "comments", comment.id), ABSENT, comment) for comment in new.conversation)
    elif not divisible(old, new):
        # A kernel comes and goes with a run's numbers, which have their own line.
        if address[:-1] != ("kernels",):
            yield _Change(address, old, new)
    else:
        before, after = _visible_parts(old), _visible_parts(new)
        for key in {**before, **after}:
            one, other = before.get(key, ABSENT), after.get(key, ABSENT)
            if one != other:
                yield from _changes((*address, key), one, other)


def _visible_parts(value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        return value
    parts = {key: part for key, part in parts_of(value).items() if (type(value), key) not in BOOKKEEPING}
    return parts | {"resolved": not value.is_open} if isinstance(value, Thread) else parts


def _launch_changes(address: Address, old: Launches, new: Launches) -> Iterator[_Change]:
    """The launches as a whole, then the totals of each kernel that both have, as if they had been typed."""
    yield _Change(address, old, new)
    rows = {kernel_id: row for row, kernel_id in enumerate(old.kernel_ids)}
    shared = [(kernel_id, rows[kernel_id], row) for row, kernel_id in enumerate(new.kernel_ids) if kernel_id in rows]
    if not shared:
        return
    kernel_ids, old_rows, new_rows = map(list, zip(*shared, strict=True))
    columns = {("seconds",): (old.totals.seconds, new.totals.seconds)} | {
        ("amounts", resource): (column, new.totals.amounts[resource])
        for resource, column in old.totals.amounts.items()
        if resource in new.amounts
    }
    for field, (one, other) in columns.items():
        before, after = one[old_rows], other[new_rows]
        for row in np.flatnonzero(~np.isclose(before, after, rtol=1e-12, atol=0, equal_nan=True)).tolist():
            values = (None if np.isnan(value) else float(value) for value in (before[row], after[row]))
            yield _Change((*address[:2], "entries", kernel_ids[row], *field), *values)


def _line(wording: Wording, change: _Change) -> str:
    address, old, new = change
    subject = wording.title(address)
    if _is_member(address) and (old is ABSENT or new is ABSENT):
        verb, record = ("added", new) if old is ABSENT else ("deleted", old)
        details = wording.value(address, record)
        return f"{subject} {verb}: {details}" if details else f"{subject} {verb}"
    if address[::2] == ("threads", "resolved"):
        return f"{wording.subject(address[:2])} {'resolved' if new else 'reopened'}"
    if address[::2] in (("figures", "pinned_labels"), ("annotations", "offset")):
        return f"{subject} {'moved' if isinstance(new, tuple) else 'reset'}"
    before, after = wording.pair(address, old, new)
    if isinstance(old, float) and isinstance(new, float) and before.split()[1:] == after.split()[1:]:
        before = before.split()[0]
    return f"{subject}{'' if isinstance(old, float) else ':'} {before} -> {after}"


def _is_member(address: Address) -> bool:
    return len(address) in (2, 4) and address[-2] in NOUNS


class Dispute(NamedTuple):
    """A conflict in words."""

    subject: str
    ours: str
    theirs: str


def dispute(conflict: Conflict, ours: Project, theirs: Project) -> Dispute:
    wording, address = Wording(ours, theirs), conflict.address
    values = conflict.ours, conflict.theirs
    if _is_member(address) and ABSENT in values:
        deleted = "deleted, except for the new comments" if address[0] == "threads" else "deleted"
        texts = tuple(deleted if value is ABSENT else "kept" for value in values)
    else:
        texts = wording.pair(address, *values)
    sides = (
        "; ".join([text, *_stakes(wording, address, conflict.at_stake[side], project)])
        for side, text, project in zip(SIDES, texts, (ours, theirs), strict=True)
    )
    return Dispute(wording.title(address), *sides)


def _stakes(wording: Wording, disputed: Address, at_stake: tuple[Address, ...], project: Project) -> Iterator[str]:
    for address in at_stake[:_MAX_STAKES]:
        if address[: len(disputed)] != disputed:
            yield f"needed by {wording.title(address if _is_member(address) else address[:2])}"
        elif address != disputed or _is_member(address):
            part = wording.subject(address).removeprefix(wording.subject(disputed)).lstrip(", ")
            value = wording.value(address, value_at(project, address))
            yield f"{part}: {value}" if part else f"now {value}"
    if len(at_stake) > _MAX_STAKES:
        yield f"and {len(at_stake) - _MAX_STAKES:,} more"


def as_text(found: Iterable[Difference]) -> str:
    """Each group's name, then its lines, indented."""
    groups = groupby(found, lambda difference: difference.group)
    return "\n".join("\n  ".join([name, *(difference.text for difference in group)]) for name, group in groups)
