"""Tab goes in reading order. Qt's own is the order in which widgets were made, which lazy pages and new rows upset."""

from collections.abc import Iterator
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget


class Dialog(QDialog):
    """The base of every dialog."""

    def focusNextPrevChild(self, forwards: bool) -> bool:
        order_tabs(self)
        return super().focusNextPrevChild(forwards)


def order_tabs(window: QWidget) -> None:
    for first, second in pairwise(_stops(window)):
        QWidget.setTabOrder(first, second)


def _stops(widget: QWidget) -> Iterator[QWidget]:
    children = widget.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
    for child in _in_reading_order([child for child in children if child.isVisible() and not child.isWindow()]):
        if child.focusPolicy() & Qt.FocusPolicy.TabFocus and not child.focusProxy():
            yield child
        yield from _stops(child)


def _in_reading_order(siblings: list[QWidget]) -> Iterator[QWidget]:
    """Row by row. A row is the highest widget left, and those that begin above its middle."""
    remaining = sorted(siblings, key=QWidget.y)
    while remaining:
        middle = remaining[0].geometry().center().y()
        row = [widget for widget in remaining if widget.y() <= middle] or remaining[:1]
        remaining = remaining[len(row) :]
        yield from sorted(row, key=QWidget.x)
