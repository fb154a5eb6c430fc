"""A project as JSON plus columns. Each array in a record is written as the number of its column."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from roofdesk.model.launches import Codes, Launches
from roofdesk.model.lineage import Branch, Lineage, Stamp, Version
from roofdesk.model.project import Project
from roofdesk.model.record import json_bytes
from roofdesk.model.teamwork.stamps import content_of

Array = NDArray[Any]

_MAX_STAMP_DEPTH = 16


class _Stored(msgspec.Struct, forbid_unknown_fields=True):
    project: Project
    seen: list[str]
    stamps: Stamp


def encode(project: Project, version: Version) -> tuple[bytes, list[Array]]:
    """`version` is `project`, stamped."""
    columns: dict[int, Array] = {}
    numbers: dict[int, int] = {}

    def plain(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"a session cannot hold a {type(value).__name__}")
        if not len(value):
            return None
        columns[id(value)] = value
        return numbers.setdefault(id(value), len(numbers))

    runs = {run_id: replace(run, launches=_typed(run.launches)) for run_id, run in project.runs.items()}
    stored = _Stored(replace(project, runs=runs, lineage=msgspec.UNSET), sorted(version.seen), version.stamps)
    return json_bytes(stored, plain), list(columns.values())


def _typed(launches: Launches) -> Launches:
    """Each column as a view of its own, since runs may share one in memory but not in a file."""

    def floats(column: Array) -> Array:
        return np.asarray(column, "<f8").view()

    return Launches(
        tuple(launches.kernel_ids),
        np.asarray(launches.kernel, "<i4").view(),
        floats(launches.calls),
        floats(launches.seconds),
        {resource: floats(column) for resource, column in launches.amounts.items()},
    )


def decode(records: bytes | memoryview, columns: Sequence[Array]) -> Project:
    """Raises ValueError for anything that is not a project."""
    unused = dict(enumerate(columns))

    def restore(kind: Any, value: Any) -> object:
        dtype = np.dtype(np.int32 if kind == Codes else np.float64)
        column = np.zeros(0, dtype) if value is None else unused.pop(value, None)
        if column is None or column.dtype != dtype:
            raise ValueError("a column is missing, used twice or of the wrong type")
        return column

    stored = msgspec.json.decode(records, type=_Stored, dec_hook=restore)
    if unused:
        raise ValueError("a column belongs to no run")
    _check_stamp(stored.stamps, seen := frozenset(stored.seen), _MAX_STAMP_DEPTH)
    return replace(stored.project, lineage=Lineage(Version(content_of(stored.project), stored.stamps, seen)))


def _check_stamp(stamp: Stamp, seen: frozenset[str], depth: int) -> None:
    if not depth:
        raise ValueError("its stamps are nested deeper than any record")
    if isinstance(stamp, Branch):
        for part in (stamp.born, stamp.rest, *stamp.parts.values()):
            _check_stamp(part, seen, depth - 1)
    elif not seen.issuperset(stamp.split(" ")):
        raise ValueError("a stamp names a revision that the copy has not seen")
