"""Saving without a file, for tests of merging."""

from roofdesk.model.teamwork.stamps import stamped
from roofdesk.storage import records
from roofdesk.storage.validation import validate


def mailed(project):
    """The project as a teammate gets it: stamped, written out, read back and checked."""
    copy = records.decode(*records.encode(project, stamped(project)))
    validate(copy)
    return copy
