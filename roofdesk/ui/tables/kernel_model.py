"""Kernels as a Qt table. Sorting and filtering work on whole columns, and a cell is formatted only when it is shown."""

from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    Qt,
)
from PySide6.QtGui import QPalette, QResizeEvent
from PySide6.QtWidgets import QApplication, QHeaderView, QTableView

from roofdesk.model.project import Project, Ref
from roofdesk.report.kernel_columns import COLUMNS, KernelRows, TableColumn, all_rows
from roofdesk.ui.tables.row_selection import rows_in, selection_over
from roofdesk.ui.text import as_tooltip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

_TOP = QModelIndex()
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_TRAILING = ("tags", "remark")
_SAMPLED_ROWS = 40
_MAX_WIDTH = 330
_MIN_NAME_WIDTH = 170


class KernelModel(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._project = Project()
        self._rows = KernelRows(self._project, ())
        self._order = np.zeros(0, np.intp)
        self._query = ""
        self._sorting: tuple[int, bool] = (-1, False)
        self.hidden: frozenset[str] = frozenset()
        """Ids of the runs and kernels that the figure leaves out, which are greyed."""

    @property
    def total(self) -> int:
        return len(self._rows)

    def show_project(self, project: Project) -> bool:
        """Returns whether anything in the table changed."""
        self._project = project
        if all_rows(project) is self._rows:
            return False
        self._arrange(all_rows(project))
        return True

    def set_filter(self, query: str) -> None:
        self._query = query
        self._arrange(self._rows)

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._sorting = column, order == Qt.SortOrder.DescendingOrder
        self._arrange(self._rows)

    def _arrange(self, rows: KernelRows) -> None:
        order = rows.matching(self._query)
        column, descending = self._sorting
        if column >= 0:
            order = rows.ordered(order, COLUMNS[column], descending=descending)
        # A reset would lose the keyboard's place, so keep it for when rows come or go.
        same_size = len(order) == len(self._order)
        self.layoutAboutToBeChanged.emit() if same_size else self.beginResetModel()
        self._rows, self._order = rows, order
        self.layoutChanged.emit() if same_size else self.endResetModel()

    def is_useful(self, column: TableColumn) -> bool:
        if column.key == "run":
            return len(self._project.runs) > 1
        if column.key == "launches":
            return bool((self._rows.values(column) > 1).any())
        return column.key == "kernel" or self._rows.has_values(column)

    def fitting_width(self, column: TableColumn, view: QTableView) -> int:
        rows = self._order[:: max(1, len(self._order) // _SAMPLED_ROWS)].tolist()
        texts = [column.title, *(self._rows.text(column, row) + "  " for row in rows)]
        if column.key == "limit":
            texts += [f"{verdict}  " for verdict in set(self._rows.values(column).tolist())]
        return min(_MAX_WIDTH, max(map(view.fontMetrics().horizontalAdvance, texts)) + 10)

    def refs(self, selection: QItemSelection | None = None) -> list[Ref]:
        """Those of a selection, or of every row shown."""
        if selection is None:
            return self._rows.refs(self._order)
        return self._rows.refs(self._order[rows_in(selection, len(self._order))])

    def selection_of(self, refs: tuple[Ref, ...]) -> QItemSelection:
        chosen = np.zeros(self.total, bool)
        chosen[self._rows.rows_of(refs)] = True
        return selection_over(self, chosen[self._order])

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self._order)

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        column = COLUMNS[section]
        values = {Role.DisplayRole: column.title, Role.ToolTipRole: column.tip, Role.TextAlignmentRole: _align(column)}
        return values.get(Role(role)) if role in values else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role == Role.DisplayRole:
            return self._rows.text(COLUMNS[index.column()], self._order.item(index.row()))
        if role == Role.TextAlignmentRole:
            return _align(COLUMNS[index.column()])
        if role == Role.ForegroundRole and self.hidden and not self.hidden.isdisjoint(self._ref(index)):
            return QApplication.palette().brush(QPalette.ColorGroup.Disabled, QPalette.ColorRole.Text)
        if role == Role.ToolTipRole and not COLUMNS[index.column()].is_numeric:
            return as_tooltip(self.data(index) if index.column() else self._project.kernels[self._ref(index).id].name)
        return None

    def _ref(self, index: Index) -> Ref:
        return self._rows.refs(self._order[index.row() : index.row() + 1])[0]


def _align(column: TableColumn) -> Qt.AlignmentFlag:
    return _RIGHT if column.is_numeric else _LEFT


class KernelView(QTableView):
    """Shows only the columns that say something, each as wide as its text."""

    def __init__(self) -> None:
        super().__init__()
        self.kernels = KernelModel(self)
        self.setModel(self.kernels)
        self.setAccessibleName("Kernels")
        style_table(self)
        header = self.horizontalHeader()
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorClearable(True)
        self.setSortingEnabled(True)
        self._fitted: object = None
        self._name_width = _MIN_NAME_WIDTH
        header.setStretchLastSection(True)

    def show_project(self, project: Project) -> bool:
        changed = self.kernels.show_project(project)
        if changed:
            useful = [self.kernels.is_useful(column) for column in COLUMNS]
            # Widths that the user dragged stay until the table's shape changes.
            if self._fitted != (shape := (useful, self.kernels.total)):
                self._fitted = shape
                for position, column in enumerate(COLUMNS):
                    self.setColumnHidden(position, not useful[position])
                    self.setColumnWidth(position, self.kernels.fitting_width(column, self))
                self._name_width = self.columnWidth(0)
                self._share_width()
        return changed

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._share_width()

    def _share_width(self) -> None:
        """Names give way, so that the numbers fit without scrolling."""
        numbers = sum(self.columnWidth(at) for at, column in enumerate(COLUMNS) if at and column.key not in _TRAILING)
        self.setColumnWidth(0, min(self._name_width, max(_MIN_NAME_WIDTH, self.viewport().width() - numbers)))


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
