import pytest
from PySide6.QtWidgets import QWidget

from roofdesk.ui.desk import Desk


@pytest.fixture
def desk(qtbot):
    """A desk with no window round it, for testing one feature alone."""
    host = QWidget()
    qtbot.addWidget(host)
    desk = Desk(host)
    yield desk
    desk.jobs.cancel_all()
    desk.jobs.wait()
