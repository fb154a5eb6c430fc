"""The command that opens the workload explorer."""

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from roofdesk.ui.desk import Action, Desk

if TYPE_CHECKING:
    from roofdesk.ui.explorer.window import ExplorerWindow


class Explorer(QObject):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._desk = desk

    def commands(self) -> list[Action]:
        tip = "See where a workload would stand on any machine, before writing it"
        return [Action("workload.explore", "Explore &Workloads…", self.open, "Ctrl+Shift+W", tip, "workload")]

    @cached_property
    def window(self) -> "ExplorerWindow":
        from roofdesk.ui.explorer.window import ExplorerWindow

        return ExplorerWindow(self._desk)

    def open(self) -> None:
        self.window.show()
        self.window.raise_()
        self.window.activateWindow()
        self.window.chart.setFocus()
