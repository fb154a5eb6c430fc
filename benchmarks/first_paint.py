"""Opens a window and exits as soon as it is painted: first_paint.py roofdesk|pyqtgraph"""

import os
import sys

from PySide6.QtCore import QEvent, QObject, QTimer


class ExitWhenPainted(QObject):
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint:
            QTimer.singleShot(0, lambda: os._exit(0))
        return False


watcher = ExitWhenPainted()

if sys.argv[1] == "pyqtgraph":
    import pyqtgraph as pg

    pg.mkQApp()
    window = pg.PlotWidget()
    window.resize(1500, 920)
    window.viewport().installEventFilter(watcher)
    window.show()
    pg.exec()
else:
    from PySide6.QtWidgets import QMainWindow

    from roofdesk.cli.main import program

    show = QMainWindow.show
    QMainWindow.show = lambda window: (window.installEventFilter(watcher), show(window))
    del sys.argv[1:]
    program()
