import sys

import pytest
from PySide6.QtCore import QObject

from roofdesk import system
from roofdesk.errors import RoofdeskError


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lacks them")
@pytest.mark.parametrize(
    ("manager", "line"),
    [
        ("apt-get", "sudo apt-get update && sudo apt-get install -y libabsent1"),
        ("dnf", "sudo dnf install -y 'libabsent.so.1()(64bit)'"),
        ("other", "libabsent.so.1"),
    ],
)
def test_a_missing_library_gives_the_line_that_installs_it(monkeypatch, manager, line):
    monkeypatch.setattr("shutil.which", lambda name: name == manager)
    with pytest.raises(RoofdeskError) as raised:
        system.require_libraries({"libc.so.6": "libc6", "libabsent.so.1": "libabsent1"})
    assert str(raised.value).endswith(line)


def test_pyside_keeps_its_references_to_none(qapp):
    thing, before = QObject(), sys.getrefcount(None)
    for _ in range(2000):
        thing.setObjectName("name")
    assert sys.getrefcount(None) > before - 1000
