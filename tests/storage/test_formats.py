import msgspec
import pytest
from msgspec import inspect

from roofdesk.model.points import point_of
from roofdesk.model.project import Project
from roofdesk.model.runs import new_kernel
from roofdesk.storage.container import FORMAT_VERSION
from roofdesk.storage.session import load_session
from tests.storage.format_fixture import everything, fixture_path


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_file_of_each_format_opens(version):
    project = load_session(fixture_path(version))
    assert (project.title, len(project.lineage.version.seen)) == ("Every field", 2)
    assert point_of(project, "baseline", new_kernel("dot<double>").id).rate == pytest.approx(2e9 / 0.003)
    assert project.threads["thread"].conversation[0].text == "Why so low?"


def fields_used(value):
    if isinstance(value, dict):
        return set().union(*map(fields_used, value.values()))
    if not isinstance(value, msgspec.Struct):
        return set()
    parts = [(field, getattr(value, field.name)) for field in msgspec.structs.fields(value)]
    own = {(type(value), field.name) for field, part in parts if part not in (field.default, {})}
    return own.union(*(fields_used(part) for _, part in parts))


def fields_declared(kind):
    if isinstance(kind, inspect.StructType):
        return {(kind.cls, f.name) for f in kind.fields}.union(*(fields_declared(f.type) for f in kind.fields))
    inner = [kind.value_type] if isinstance(kind, inspect.DictType) else getattr(kind, "types", ())
    return set().union(*map(fields_declared, inner))


def test_the_newest_fixture_uses_every_field():
    """A new field makes a new format: see "Changing the format" in docs/session-format.md."""
    project = load_session(fixture_path(FORMAT_VERSION))
    assert project == everything()
    assert fields_declared(inspect.type_info(Project)) - fields_used(project) == set()
