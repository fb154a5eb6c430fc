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
    if after.content == content:
        return Version(content, after.stamps, after.seen)
    return Version(content, _restamp(after.content, content, after.stamps, revision), after.seen | {revision})


def _restamp(old: Any, new: Any, stamp: Stamp, revision: str) -> Stamp:
    if old is new or old == new:
        return stamp
    if not divisible(old, new):
        return Branch(born_of(stamp), revision)
    before = parts_of(old)
    # A part that is gone leaves no trace: having seen its birth, and not having it, says that it was deleted.
    parts = {
        key: _restamp(before[key], value, stamp_of(stamp, key), revision) if key in before else revision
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


def branch(born: str, parts: dict[str, Stamp]) -> Stamp:
    """The shortest stamp that gives each of `parts` its own."""
    plain = Counter(stamp for stamp in parts.values() if isinstance(stamp, str))
    rest = plain.most_common(1)[0][0] if plain else born
    others = {key: stamp for key, stamp in parts.items() if stamp != rest}
    return Branch(born, rest, others) if others or rest != born else born


def born_of(stamp: Stamp) -> str:
    return stamp if isinstance(stamp, str) else stamp.born


def stamp_of(stamp: Stamp, *path: str) -> Stamp:
    for key in path:
        if isinstance(stamp, str):
            break
        stamp = stamp.parts.get(key, stamp.rest)
    return stamp


def revisions_in(stamp: Stamp) -> set[str]:
    if isinstance(stamp, str):
        return set(stamp.split())
    return {*stamp.born.split(), *stamp.rest.split()}.union(*map(revisions_in, stamp.parts.values()))
