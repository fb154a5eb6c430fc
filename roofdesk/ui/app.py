"""Starts the window."""

import gc
import signal
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from roofdesk.model.project import Project
from roofdesk.ui.sessions.crashes import install_exception_hook
from roofdesk.ui.window import Window


def start(paths: Sequence[Path] = (), project: Project | None = None) -> Window:
    """Show a window with `project` in it, as unsaved work, or opening `paths`."""
    app = QApplication.instance() or QApplication(["roofdesk"])
    app.setApplicationName("roofdesk")
    window = Window()
    install_exception_hook(window.desk)
    if project:
        window.document.load(project, modified=True)
    window.show_to_fit()

    def open_inputs() -> None:
        window.files.offer_recovery()
        window.open_paths(paths)

    QTimer.singleShot(0, window, open_inputs)
    return window


def run(paths: Sequence[Path] = (), project: Project | None = None) -> int:
    window = start(paths, project)
    gc.freeze()
    gc.enable()
    # Ctrl+C in the terminal asks to close, as the window's own button does. Python sees it only while it runs.
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window, window.close))
    heartbeat = QTimer(window, interval=500)
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()
    return QApplication.exec()
