"""Stamping changes with revisions, for any record: dicts and records divide into parts, and the rest is atomic."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from msgspec.structs import asdict, replace

from roofdesk.model.figures import Anchor, View
from roofdesk.model.lineage import Branch, Lineage, Stamp, Version
from roofdesk.model.machines import Ceiling
from roofdesk.model.project import Project
from roofdesk.model.record import Record, new_id
from roofdesk.model.runs import Entry, Provenance
from roofdesk.model.threads import Comment, NamedView, Thread

Address = tuple[str, ...]
"""The field names and keys that lead from a project to a value: ("runs", run_id, "name")."""

ABSENT: Any = object()
"""The value at an address that a project does not have."""

BOOKKEEPING = frozenset({
    (NamedView, "position"), (Comment, "position"), (Comment, "edited"), (Thread, "settled"), (Thread, "numbers"),
})  # fmt: skip
"""Fields that the program keeps for itself. They never conflict, and are not worth a line in a diff."""

ORDERED = ("machines", "runs", "figures")
"""The collections whose order is the user's choice. As they are never added, their `born` stamps their order."""

_NO_LINEAGE = Lineage()


def content_of(project: Project) -> Project:
    """`project` without what is nobody's work: its lineage, and the pan and zoom of unlocked figures."""
    figures = {
        figure_id: figure if figure.view_locked else replace(figure, view=None)
        for figure_id, figure in project.figures.items()
    }
    return replace(project, figures=figures, lineage=_NO_LINEAGE)


def stamped(project: Project, after: Version | None = None) -> Version:
    """`project` with its changes since `after`, by default its unsaved ones, under a new revision."""
    after = after or project.lineage.version
    content, revision = content_of(project), new_id()
    if after.content is None:
        return Version(content, revision, frozenset({revision}))
    stamps = _restamp(after.content, content, after.stamps, revision)
    if moved := reordered(after.content, content):
        parts = {name: stamp_of(stamps, name) for name in parts_of(content)}
        stamps = branch(born_of(stamps), parts | {name: reborn(parts[name], revision) for name in moved})
    return Version(content, stamps, after.seen if stamps is after.stamps else after.seen | {revision})


def reordered(one: Project, other: Project) -> list[str]:
    """The collections in which the members that both have come in different orders."""
    pairs = {name: (getattr(one, name), getattr(other, name)) for name in ORDERED}
    return [name for name, (a, b) in pairs.items() if [key for key in a if key in b] != [key for key in b if key in a]]


def differ(one: Project, other: Project) -> bool:
    """Whether they differ in anybody's work."""
    return bool(reordered(one, other)) or content_of(one) != content_of(other)


def _restamp(old: Any, new: Any, stamp: Stamp, revision: str) -> Stamp:
    if old is new or old == new:
        return stamp
    if not divisible(old, new):
        return Branch(born_of(stamp), revision)
    before = parts_of(old)
    within = as_branch(stamp)
    # A part that is gone leaves no trace: having seen its birth, and not having it, says that it was deleted.
    parts = {
        key: _restamp(before[key], value, within.parts.get(key, within.rest), revision) if key in before else revision
        for key, value in parts_of(new).items()
    }
    return branch(born_of(stamp), parts)


def divisible(one: Any, other: Any) -> bool:
    """Whether parts of two versions of a value can be mixed, and still mean something that somebody meant."""
    if type(one) is not type(other) or isinstance(one, View | Anchor | Provenance):
        return False
    if isinstance(one, Ceiling):
        return bool(one.resource == other.resource)
    if isinstance(one, Entry):
        return _form(one) == _form(other)
    return isinstance(one, dict | Record)


def _form(entry: Entry) -> object:
    return entry.kind, entry.op_class, entry.amounts.keys(), entry.rates.keys(), entry.intensity.keys()


def parts_of(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else asdict(value)


def value_at(value: Any, address: Address) -> Any:
    for key in address:
        value = value.get(key, ABSENT) if isinstance(value, dict) else getattr(value, key, ABSENT)
    return value


def branch(born: str, parts: dict[str, Stamp]) -> Stamp:
    """The shortest stamp that gives each of `parts` its own."""
    plain = [stamp for stamp in parts.values() if isinstance(stamp, str)]
    rest = born if 2 * plain.count(born) >= len(plain) else Counter(plain).most_common(1)[0][0]
    others = {key: stamp for key, stamp in parts.items() if stamp != rest}
    return Branch(born, rest, others) if others or rest != born else born


def born_of(stamp: Stamp) -> str:
    return stamp if isinstance(stamp, str) else stamp.born


def as_branch(stamp: Stamp) -> Branch:
    return Branch(stamp, stamp) if isinstance(stamp, str) else stamp


def reborn(stamp: Stamp, born: str) -> Stamp:
    return stamp if born_of(stamp) == born else replace(as_branch(stamp), born=born)


def stamp_of(stamp: Stamp, *address: str) -> Stamp:
    for key in address:
        if isinstance(stamp, str):
            break
        stamp = stamp.parts.get(key, stamp.rest)
    return stamp
