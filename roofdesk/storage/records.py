"""A project as JSON plus columns. Each array in a record is written as the number of its column."""

import json
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from roofdesk.model.launches import Codes, Launches
from roofdesk.model.lineage import Branch, Lineage, Stamp, Version
from roofdesk.model.project import Project
from roofdesk.model.stamps import content_of

Array = NDArray[Any]

_MAX_STAMP_DEPTH = 16


class _StoredLineage(msgspec.Struct, forbid_unknown_fields=True):
    seen: list[str]
    stamps: Stamp


def encode(project: Project) -> tuple[bytes, list[Array]]:
    """`project` must have no unsaved changes, or they would go unstamped."""
    columns: list[Array] = []

    def plain(value: object) -> object:
        if isinstance(value, Lineage):
            return _StoredLineage(sorted(value.version.seen), value.version.stamps)
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"a session cannot hold a {type(value).__name__}")
        if not len(value):
            return None
        columns.append(value)
        return len(columns) - 1

    def typed(project: Project) -> Project:
        runs = {key: msgspec.structs.replace(run, launches=_stored(run.launches)) for key, run in project.runs.items()}
        return msgspec.structs.replace(project, runs=runs)

    try:
        return msgspec.json.encode(typed(project), enc_hook=plain), columns
    except UnicodeEncodeError:
        # A file name that is not UTF-8 leaves surrogates in a run's name.
        columns.clear()
        text = json.dumps(msgspec.to_builtins(typed(project), enc_hook=plain), ensure_ascii=False)
        return text.encode(errors="replace"), columns


def _stored(launches: Launches) -> Launches:
    def floats(column: Array) -> Array:
        return np.asarray(column, "<f8")

    return Launches(
        tuple(launches.kernel_ids),
        np.asarray(launches.kernel, "<i4"),
        floats(launches.calls),
        floats(launches.seconds),
        {resource: floats(column) for resource, column in launches.amounts.items()},
    )


def decode(records: bytes | memoryview, columns: Sequence[Array]) -> Project:
    """Raises ValueError for anything that is not a project."""
    unused = dict(enumerate(columns))

    def restore(kind: Any, value: Any) -> object:
        if kind is Lineage:
            stored = msgspec.convert(value, _StoredLineage)
            _check_stamp(stored.stamps, seen := frozenset(stored.seen), _MAX_STAMP_DEPTH)
            return Lineage(Version(None, stored.stamps, seen))
        dtype = np.dtype(np.int32 if kind == Codes else np.float64)
        column = np.zeros(0, dtype) if value is None else unused.pop(value, None)
        if column is None or column.dtype != dtype:
            raise ValueError("a column is missing, used twice or of the wrong type")
        return column

    project = msgspec.json.decode(records, type=Project, dec_hook=restore)
    if unused:
        raise ValueError("a column belongs to no run")
    stored = project.lineage.version
    if stored.seen:
        project.lineage.advance(Version(content_of(project), stored.stamps, stored.seen))
    return project


def _check_stamp(stamp: Stamp, seen: frozenset[str], depth: int) -> None:
    if not depth:
        raise ValueError("its stamps are nested deeper than any record")
    if isinstance(stamp, Branch):
        for part in (stamp.born, stamp.rest, *stamp.parts.values()):
            _check_stamp(part, seen, depth - 1)
    elif not seen.issuperset(stamp.split(" ")):
        raise ValueError("a stamp names a revision that the copy has not seen")
