"""Merging two copies of a session by their stamps. A change that the other copy has already seen gives way to it."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, Literal, NamedTuple

from msgspec.structs import fields, replace

from roofdesk.errors import RoofdeskError
from roofdesk.model import edits
from roofdesk.model.history import with_views_of
from roofdesk.model.launches import Launches
from roofdesk.model.lineage import Branch, Lineage, Stamp, Version
from roofdesk.model.project import Project
from roofdesk.model.record import Record, cached_by_identity, new_id
from roofdesk.model.references import pruned
from roofdesk.model.teamwork.needs import needs
from roofdesk.model.teamwork.stamps import (
    ABSENT,
    BOOKKEEPING,
    ORDERED,
    Address,
    as_branch,
    born_of,
    branch,
    divisible,
    parts_of,
    reborn,
    reordered,
    stamp_of,
    stamped,
    value_at,
)
from roofdesk.model.threads import Comment, Thread

Side = Literal["ours", "theirs"]
SIDES: tuple[Side, Side] = ("ours", "theirs")

_DESCRIBES = {"provenance": "launches", "source": "rate", "basis": "rate"}
"""Fields that say where an earlier one came from, and so must come from the same side."""


class Conflict(NamedTuple):
    """Two changes to one thing, neither made in sight of the other. The value of a side that deleted it is `ABSENT`."""

    address: Address
    ours: Any
    theirs: Any
    at_stake: Mapping[Side, tuple[Address, ...]]
    """Each side's new work, within the thing or depending on it, which is lost if the other side wins."""


class _Held(NamedTuple):
    """What one side has at an address."""

    side: Side
    value: Any
    stamp: Stamp


class Merge:
    """Two copies, unsaved changes included. Look at `conflicts`, then ask for the `result`."""

    def __init__(self, ours: Project, theirs: Project) -> None:
        self.projects: dict[Side, Project] = {"ours": ours, "theirs": theirs}
        self.our_base = ours.lineage.version
        """Once a save has moved our lineage on from this, the merge is out of date."""
        self._versions = {side: stamped(project) for side, project in self.projects.items()}
        self._decision = new_id()
        self._known_to = cache(self._is_known_to)
        self._joined = cache(self._join_revisions)
        # What each thing needs that the other side has deleted, and the reverse for things with new work in them.
        self._needs: dict[tuple[Side, Address], list[Address]] = defaultdict(list)
        self._needed_by: dict[tuple[Side, Address], list[Address]] = defaultdict(list)
        for side in SIDES:
            self._trace_deletions(side)
        self._choices: Mapping[Address, Side] = {}
        self._met: dict[Address, Conflict] = {}
        self._ours_winning = self._walk({})
        self.conflicts = list(self._met.values())

    def result(self, choices: Mapping[Address, Side] | None = None) -> Project:
        """The merged project, given the winner of each conflict by its address."""
        choices = choices or {}
        if undecided := sum(conflict.address not in choices for conflict in self.conflicts):
            raise RoofdeskError(f"The copies conflict in {undecided:,} of their changes. Say which side wins.")
        content, stamps = self._walk(choices) if "theirs" in choices.values() else self._ours_winning
        ours, theirs = self.projects.values()
        seen = self._versions["ours"].seen | self._versions["theirs"].seen | {self._decision}
        files = ours.lineage.files
        if files.keys() & theirs.lineage.files.keys():
            # Their copy is our own file, changed. A new dict, so that undoing the merge protects it again.
            files = files | theirs.lineage.files
        # Whatever is mended from here on is an unsaved change, and gets its stamp like any other.
        project = replace(content, lineage=Lineage(Version(content, stamps, seen), files))
        project = pruned(replace(project, figures=project.figures or Project().figures))
        project = edits.remove(
            project, Thread, *(key for key, thread in project.threads.items() if not thread.comments)
        )
        for conflict in self.conflicts:
            project = _with_overruled_comment(project, conflict, choices[conflict.address])
        return with_views_of(ours, with_views_of(theirs, project))

    def _walk(self, choices: Mapping[Address, Side]) -> tuple[Project, Stamp]:
        self._choices, self._met = choices, {}
        ours, theirs = (_Held(side, version.content, version.stamps) for side, version in self._versions.items())
        content, stamps = self._merge_parts((), ours, theirs)
        orders, disagreed = {}, reordered(ours.value, theirs.value)
        parts = {name: stamp_of(stamps, name) for name in parts_of(content)}
        for name in ORDERED:
            sides, members = [self._held(side, (name,)) for side in SIDES], getattr(content, name)
            if name in disagreed:
                # The order that is news to the other side leads. Failing that, one that both sides would pick.
                news = [held for held in sides if not self._known_to(_other(held.side), born_of(held.stamp))]
                leader = news[0] if len(news) == 1 else min(sides, key=lambda held: list(held.value))
                sides.sort(key=lambda held: held is not leader)
                parts[name] = parts[name] if len(news) == 1 else reborn(parts[name], self._decision)
            orders[name] = {key: members[key] for key in _interleaved(sides[0].value, sides[1].value) if key in members}
        return replace(content, **orders), branch(born_of(stamps), parts)

    def _merge_parts(self, address: Address, ours: _Held, theirs: _Held) -> tuple[Any, Stamp]:
        our_parts, their_parts = parts_of(ours.value), parts_of(theirs.value)
        ours_within, theirs_within = as_branch(ours.stamp), as_branch(theirs.stamp)
        values, stamps = {}, {}
        for key in {**our_parts, **their_parts}:
            value, rival = our_parts.get(key, ABSENT), their_parts.get(key, ABSENT)
            stamp = ours_within.parts.get(key, ours_within.rest)
            rivals_stamp = theirs_within.parts.get(key, theirs_within.rest)
            if value == rival:
                values[key], stamps[key] = value, stamp if stamp == rivals_stamp else self._join(stamp, rivals_stamp)
                continue
            one, other = _Held("ours", value, stamp), _Held("theirs", rival, rivals_stamp)
            if one.value is ABSENT or other.value is ABSENT:
                value, stamp = self._merge_lone((*address, key), other if one.value is ABSENT else one)
            elif divisible(one.value, other.value):
                value, stamp = self._merge_parts((*address, key), one, other)
            else:
                value, stamp = self._merge_whole((*address, key), one, other, (ours, theirs))
            if value is not ABSENT:
                values[key], stamps[key] = value, stamp
        merged = values if isinstance(ours.value, dict) else replace(ours.value, **values)
        return merged, branch(self._joined(ours_within.born, theirs_within.born), stamps)

    def _merge_whole(
        self, address: Address, ours: _Held, theirs: _Held, owners: tuple[_Held, _Held]
    ) -> tuple[Any, Stamp]:
        born = self._joined(born_of(ours.stamp), born_of(theirs.stamp))
        winner = self._side_that_follows(address, ours, theirs)
        if winner is None:
            news = [held for held in (ours, theirs) if self._has_news(held)]
            if len(news) == 2:
                # Both added the same thing, such as a kernel, and one of them left this field as it came.
                news = [held for held, owner in zip(news, owners, strict=True) if not _is_untouched(owner, address[-1])]
            if len(news) == 1 and (_other(news[0].side), address) not in self._needed_by:
                return news[0].value, reborn(news[0].stamp, born)
            if (type(owners[0].value), address[-1]) in BOOKKEEPING:
                winner = max(ours, theirs, key=lambda held: repr(held.value)).side
            else:
                winner = self._decide(address, ours.value, theirs.value)
        return (ours if winner == "ours" else theirs).value, Branch(born, self._decision)

    def _side_that_follows(self, address: Address, ours: _Held, theirs: _Held) -> Side | None:
        """The winner where it follows from a decision already made."""
        if (described := (*address[:-1], _DESCRIBES.get(address[-1], ""))) in self._met:
            return self._winner(described)
        for held, rival in ((ours, theirs), (theirs, ours)):
            # Deleting a machine left its runs with none, so keeping it gives them back.
            if rival.value == "" and self._is_rescued(held.side, address):
                return held.side
        return None

    def _merge_lone(self, address: Address, held: _Held) -> tuple[Any, Stamp]:
        """Something that one side has: it is new there, or the other side deleted it."""
        if address[:-1] == ("kernels",):
            return held.value, held.stamp  # It goes later, if no run measures it.
        value, kept = held.value, self._is_rescued(held.side, address)
        if kept is not False and not self._known_to(_other(held.side), born_of(held.stamp)):
            return value, held.stamp
        if kept is None and (self._has_news(held) or (held.side, address) in self._needed_by):
            values = (value, ABSENT) if held.side == "ours" else (ABSENT, value)
            kept = isinstance(value, Comment) or self._decide(address, *values) == held.side
            if not kept and isinstance(value, Thread):
                # Nobody can have meant to delete a comment that they never saw.
                value = replace(value, comments=self._unseen_comments(held))
                if value.comments:
                    return value, self._decision
        # Born again, so that the copy that deleted it takes it for new.
        return (value, reborn(held.stamp, self._decision)) if kept else (ABSENT, "")

    def _unseen_comments(self, thread: _Held) -> dict[str, Comment]:
        return {
            key: comment
            for key, comment in thread.value.comments.items()
            if self._has_news(_Held(thread.side, comment, stamp_of(thread.stamp, "comments", key)))
        }

    def _decide(self, address: Address, ours: Any, theirs: Any) -> Side:
        at_stake = {side: self._needed_by.get((side, address), []) for side in SIDES}
        if ours is ABSENT or theirs is ABSENT:
            keeper: Side = "theirs" if ours is ABSENT else "ours"
            at_stake[keeper] = [*at_stake[keeper], *self._news(address, self._held(keeper, address))]
        self._met[address] = Conflict(address, ours, theirs, {s: tuple(dict.fromkeys(at_stake[s])) for s in SIDES})
        return self._winner(address)

    def _winner(self, address: Address) -> Side:
        return self._choices.get(address, "ours")

    def _is_rescued(self, side: Side, address: Address) -> bool | None:
        """Whether the disputed things that this needs were all kept; None if none was disputed.

        A project's fields are in an order that puts what is needed before what needs it.
        """
        winners = {self._winner(need) for need in self._needs.get((side, address), ()) if need in self._met}
        return winners == {side} if winners else None

    def _trace_deletions(self, side: Side) -> None:
        project, rival = self.projects[side], self.projects[_other(side)]
        for address, need in (*needs(project), *self._needs_of_edited_kernels(side)):
            for deleted in self._deletions_of(side, need):
                self._needs[side, address].append(deleted)
                if self._has_news(self._held(side, address)):
                    self._needed_by[side, deleted].append(address)
        if all(self._deletions_of(s, ("figures", key)) for s in SIDES for key in self.projects[s].figures):
            # Between them they deleted every figure.
            for key in project.figures.keys() - rival.figures.keys():
                self._needed_by.setdefault((side, ("figures", key)), [])

    def _needs_of_edited_kernels(self, side: Side) -> Iterator[tuple[Address, Address]]:
        project, stamps = self.projects[side], stamp_of(self._versions[side].stamps, "kernels")
        # Only a kernel that was changed after it was added has a branch.
        edited = {key for key, stamp in as_branch(stamps).parts.items() if isinstance(stamp, Branch)}
        if edited := edited - self.projects[_other(side)].kernels.keys():
            for run in project.runs.values():
                yield from ((("kernels", key), ("points", run.id, key)) for key in edited.intersection(run.kernel_ids))

    def _deletions_of(self, side: Side, need: Address) -> list[Address]:
        """Where the other side's changes take `need` away from this side."""
        rival = self.projects[_other(side)]
        if need[0] == "points":
            _, run_id, kernel_id = need
            if run_id not in rival.runs:
                return self._deletions_of(side, ("runs", run_id))
            run, rivals_run = self.projects[side].runs.get(run_id), rival.runs[run_id]
            if run is None or kernel_id in rivals_run.entries or kernel_id in _launched(rivals_run.launches):
                return []
            if kernel_id in _launched(run.launches):
                return [("runs", run_id, "launches")]
            need = ("runs", run_id, "entries", kernel_id)
        for address in (need[:2], need):
            if value_at(rival, address) is ABSENT:
                held = self._held(side, address)
                deleted = held.value is not ABSENT and self._known_to(_other(side), born_of(held.stamp))
                return [address] if deleted else []
        return []

    def _held(self, side: Side, address: Address) -> _Held:
        version = self._versions[side]
        return _Held(side, value_at(version.content, address), stamp_of(version.stamps, *address))

    def _has_news(self, held: _Held) -> bool:
        return next(self._news((), held), None) is not None

    def _news(self, address: Address, held: _Held) -> Iterator[Address]:
        """Where it holds work that the other side has not seen."""
        side, value, stamp = held
        if isinstance(stamp, Branch) and (stamp.parts or isinstance(value, dict)):
            for key, part in parts_of(value).items():
                if (type(value), key) not in BOOKKEEPING:
                    yield from self._news((*address, key), _Held(side, part, stamp_of(stamp, key)))
        elif not self._known_to(_other(side), as_branch(stamp).rest):
            yield address

    def _is_known_to(self, side: Side, revisions: str) -> bool:
        return self._versions[side].seen.issuperset(revisions.split())

    def _join(self, ours: Stamp, theirs: Stamp) -> Stamp:
        """The stamp of a value on which both sides agree."""
        if ours == theirs:
            return ours
        if isinstance(ours, str) and isinstance(theirs, str):
            return self._joined(ours, theirs)
        one, other = as_branch(ours), as_branch(theirs)
        born, rest = self._joined(one.born, other.born), self._joined(one.rest, other.rest)
        parts = {key: self._join(stamp_of(one, key), stamp_of(other, key)) for key in one.parts | other.parts}
        parts = {key: stamp for key, stamp in parts.items() if stamp != rest}
        return Branch(born, rest, parts) if parts or rest != born else born

    def _join_revisions(self, ours: str, theirs: str) -> str:
        """Those that neither side has superseded. If both made the same change, a later one must have seen both."""
        one, other = set(ours.split()), set(theirs.split())
        current = one & other | one - self._versions["theirs"].seen | other - self._versions["ours"].seen
        return " ".join(sorted(current or one | other))


def merged(ours: Project, theirs: Project, prefer: Side | None = None) -> Project:
    """Both copies' work in one project. Raises `RoofdeskError` if they conflict and no side is preferred."""
    merge = Merge(ours, theirs)
    return merge.result({conflict.address: prefer for conflict in merge.conflicts} if prefer else {})


def _other(side: Side) -> Side:
    return "theirs" if side == "ours" else "ours"


@cached_by_identity(2)
def _launched(launches: Launches) -> frozenset[str]:
    return frozenset(launches.kernel_ids)


def _interleaved(leader: Mapping[str, Any], follower: Mapping[str, Any]) -> list[str]:
    """The leader's keys in order, and each further key ahead of the shared one that it comes before in the follower."""
    ahead_of: dict[str, list[str]] = {}
    waiting: list[str] = []
    for key in follower:
        if key in leader:
            ahead_of[key], waiting = waiting, []
        else:
            waiting.append(key)
    return [key for own in leader for key in (*ahead_of.get(own, ()), own)] + waiting


def _is_untouched(owner: _Held, name: str) -> bool:
    if not isinstance(owner.value, Record) or stamp_of(owner.stamp, name) != born_of(owner.stamp):
        return False
    return any(field.name == name and field.default == getattr(owner.value, name) for field in fields(owner.value))


def _with_overruled_comment(project: Project, conflict: Conflict, winner: Side) -> Project:
    """Where both sides reworded a comment, the wording that lost stays as a comment of its own."""
    match conflict.address:
        case ("threads", thread_id, "comments", comment_id, "text"):
            text, comments = conflict.theirs if winner == "ours" else conflict.ours, project.threads[thread_id].comments
            # The same id wherever this merge is made, so that it is never added twice.
            new = hashlib.blake2b(f"{comment_id}{text}".encode(errors="replace"), digest_size=6).hexdigest()
            comments = {**comments, new: replace(comments[comment_id], id=new, text=text)}
            return edits.change(project, Thread, thread_id, comments=comments)
    return project
