"""Saving without a file, for tests of merging."""

from msgspec.structs import replace

from roofdesk.model.lineage import Lineage
from roofdesk.model.stamps import stamped
from roofdesk.storage import records
from roofdesk.storage.validation import validate


def mailed(project):
    """The project as a teammate gets it: stamped, written out, read back and checked."""
    copy = records.decode(*records.encode(replace(project, lineage=Lineage(stamped(project)))))
    validate(copy)
    return copy
