"""Turns `Action` rows into Qt actions, and keeps their state current."""

from collections.abc import Iterable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QPushButton

from roofdesk.errors import RoofdeskError
from roofdesk.ui.appearance import icon
from roofdesk.ui.desk import Action, Desk
from roofdesk.ui.fields import finish_typing


class Commands(QObject):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._desk = desk
        self.rows: dict[str, Action] = {}
        self._actions: dict[str, QAction] = {}
        document = desk.document
        for signal in (document.changed, document.selection_changed, document.modified_changed, desk.actions_stale):
            signal.connect(self.update_states)

    def __getitem__(self, action_id: str) -> QAction:
        return self._actions[action_id]

    def add(self, rows: Iterable[Action]) -> None:
        for row in rows:
            action = QAction(row.text, self)
            action.setShortcuts(QKeySequence.listFromString(row.shortcut) if row.shortcut else [])
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setToolTip((row.tip or plain_name(row)) + (f" ({keys})" if keys else ""))
            action.setStatusTip(row.tip)
            action.setCheckable(row.checked is not None)
            if row.icon:
                action.setIcon(icon(row.icon))
                action.setIconVisibleInMenu(False)
            action.triggered.connect(partial(self._run, row))
            self._desk.window.addAction(action)
            self.rows[row.id], self._actions[row.id] = row, action

    def button(self, action_id: str, text: str) -> QPushButton:
        button = QPushButton(text)
        button.setToolTip(self[action_id].toolTip())
        button.clicked.connect(self[action_id].trigger)
        return button

    def update_states(self) -> None:
        for action_id, row in self.rows.items():
            if row.enabled:
                self[action_id].setEnabled(row.enabled())
            if row.checked:
                self[action_id].setChecked(row.checked())

    def _run(self, row: Action, _checked: bool = False) -> None:
        # Ctrl+S in the middle of typing must save what was typed.
        finish_typing(QApplication.focusWidget())
        try:
            row.run()
        except RoofdeskError as error:
            self._desk.warned.emit(str(error))
        self.update_states()


def plain_name(row: Action) -> str:
    return row.text.replace("&", "").rstrip("…")
