"""How every table of the window looks."""

from PySide6.QtCore import (
    QItemSelectionModel,
    Qt,
)
from PySide6.QtWidgets import QHeaderView, QTableView


def style_table(view: QTableView) -> None:
    view.setFrameShape(QTableView.Shape.NoFrame)
    view.setShowGrid(False)
    view.setWordWrap(False)
    view.setAlternatingRowColors(True)
    view.setTabKeyNavigation(False)
    view.setTextElideMode(Qt.TextElideMode.ElideMiddle)
    view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    view.verticalHeader().hide()
    view.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    view.verticalHeader().setMinimumSectionSize(1)
    view.verticalHeader().setDefaultSectionSize(view.fontMetrics().height() + 7)
    view.horizontalHeader().setHighlightSections(False)
    # Or the header asks of every selected row, for each column it paints, whether the whole column is selected.
    view.horizontalHeader().setSelectionModel(QItemSelectionModel(view.model(), view))
