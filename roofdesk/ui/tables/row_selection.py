"""Between a table's selection and a mask over its rows, a run of rows at a time."""

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QItemSelection

from roofdesk.model.launches import Mask


def rows_in(selection: QItemSelection, length: int) -> Mask:
    chosen = np.zeros(length, bool)
    for span in map(selection.at, range(selection.count())):
        chosen[span.top() : span.bottom() + 1] = True
    return chosen


def selection_over(model: QAbstractTableModel, chosen: Mask) -> QItemSelection:
    edges = np.flatnonzero(np.diff(chosen.astype(np.int8), prepend=0, append=0)).tolist()
    selection, last_column = QItemSelection(), model.columnCount() - 1
    for first, after in zip(edges[::2], edges[1::2], strict=True):
        selection.select(model.createIndex(first, 0), model.createIndex(after - 1, last_column))
    return selection
