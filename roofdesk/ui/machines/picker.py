"""Choosing a machine from the catalogue or the user's library."""

import re
from functools import partial

from PySide6.QtCore import QCoreApplication, QEvent, QFile, QObject, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPalette, QShowEvent
from PySide6.QtWidgets import (
    QDialogButtonBox,
    QHBoxLayout,
    QHeaderView,
    QLineEdit,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
)

from roofdesk.importers.machines import catalogue
from roofdesk.model.edits import fresh_copy
from roofdesk.model.machines import Machine
from roofdesk.ui.desk import Desk
from roofdesk.ui.machines.dialogs import DeriveDialog
from roofdesk.ui.machines.preview import MachinePreviewDialog
from roofdesk.ui.machines.typing_dialog import TypingDialog
from roofdesk.ui.text import as_tooltip, plain_label

_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)
_LAST_PICK = "last_machine"


def pick_machine(desk: Desk, suggestion: str = "") -> Machine | None:
    """A copy of the machine that the user picks. `suggestion` is the device that a file names."""
    dialog = MachinePicker(desk, suggestion)
    return dialog.picked if dialog.exec() else None


class MachinePicker(MachinePreviewDialog):
    def __init__(self, desk: Desk, suggestion: str = "") -> None:
        super().__init__(desk, "Choose a Machine", "Choose")
        self.picked: Machine | None = None
        self.search = QLineEdit()
        self.search.setAccessibleName("Search machines")
        self.search.setPlaceholderText("Search: H100, EPYC, AMD GPU, FP8 …")
        self.search.setClearButtonEnabled(True)
        self.search.installEventFilter(self)
        self.search.textChanged.connect(self._filter)
        self.list = QTreeWidget()
        self.list.setAccessibleName("Machines")
        self.list.setColumnCount(2)
        self.list.setHeaderHidden(True)
        self.list.setRootIsDecorated(False)
        self.list.setUniformRowHeights(True)
        self.list.setAllColumnsShowFocus(True)
        self.list.header().setStretchLastSection(False)
        self.list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.list.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.list.currentItemChanged.connect(self._show_current)
        self.list.itemDoubleClicked.connect(self.accept)
        self.hint = plain_label(muted=True)
        self.remove_button = self.buttons.addButton("Remove from Library", QDialogButtonBox.ButtonRole.ActionRole)
        self.remove_button.setAutoDefault(False)
        self.remove_button.clicked.connect(self._remove)
        for widget in (self.search, self.list, self.hint):
            self.column.addWidget(widget)
        self.type_button, self.derive_button = QPushButton("&Type One In…"), QPushButton("&Derive a CPU…")
        self.type_button.setToolTip("A machine that is not listed, from its peak rate and bandwidth")
        self.derive_button.setToolTip("A CPU that is not listed, from its cores, clock and memory")
        others = QHBoxLayout()
        for button, dialog_class in ((self.type_button, TypingDialog), (self.derive_button, DeriveDialog)):
            button.clicked.connect(partial(self._make_own, dialog_class, suggestion))
            button.setAutoDefault(False)
            others.addWidget(button)
        self.column.addLayout(others)

        match = catalogue.match_device(suggestion)
        self._advice = f"The file names {suggestion}." if suggestion else ""
        if suggestion and not match:
            self._advice += " That exact part is not listed; a relative's ceilings may differ."
        self._load(match.name if match else "" if suggestion else str(desk.settings.value(_LAST_PICK, "")))
        self.search.setFocus()

    def _load(self, wanted: str = "") -> None:
        self._library = catalogue.read_library()
        self.problem.setText("\n".join(map(str, list(self._library.problems.values())[:2])))
        self._machines = [*self._library.machines.values(), *catalogue.shipped_machines()]
        self.list.clear()
        for index, machine in enumerate(self._machines):
            own = "yours" if index < len(self._library.machines) else ""
            remarks = ", ".join(filter(None, (own, catalogue.caveat(machine), machine.kind.upper())))
            item = QTreeWidgetItem(self.list, [machine.name, remarks])
            item.setSizeHint(0, QSize(1, self.ceilings.verticalHeader().defaultSectionSize()))
            item.setToolTip(0, as_tooltip(machine.scope))
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            item.setForeground(1, self.palette().brush(QPalette.ColorRole.PlaceholderText))
        self._filter()
        if wanted or self._advice:
            # With a device that is not listed, Enter must not pick whichever machine comes first.
            named = self.list.findItems(wanted, Qt.MatchFlag.MatchExactly)
            self.list.setCurrentItem(named[0] if named else QTreeWidgetItem())

    def _filter(self) -> None:
        words = _squeezed(self.search.text()).split()
        shown = []
        for index, machine in enumerate(self._machines):
            item = self.list.topLevelItem(index)
            assert item
            resources = " ".join(ceiling.resource for ceiling in machine.ceilings.values())
            name, rest = (
                _squeezed(machine.name).split(),
                _squeezed(f"{machine.vendor} {item.text(1)} {resources}").split(),
            )
            # From the start of a word, so that "H200" does not find "GH200".
            starts = ["".join(name[start:]) for start in range(len(name))] + rest
            starts += [word.lstrip("abcdefghijklmnopqrstuvwxyz") for word in name]
            item.setHidden(not all(any(start.startswith(word) for start in starts) for word in words))
            if not item.isHidden():
                shown.append((-sum(word in name for word in words), len(name) if words else 0, index, item))
        self.list.setCurrentItem(min(shown)[-1] if shown else QTreeWidgetItem())
        self.hint.setText(self._advice if shown else "No listed machine matches.")
        self.hint.setVisible(bool(self.hint.text()))
        self._show_current()

    def _show_current(self) -> None:
        index = self.list.currentIndex().row()
        self.show_machine(self._machines[index] if index >= 0 else None)
        self.remove_button.setVisible(0 <= index < len(self._library.machines))

    def _make_own(self, dialog_class: type[TypingDialog | DeriveDialog], name: str, _checked: bool = False) -> None:
        dialog = dialog_class(self.desk, name)
        if dialog.exec():
            self.picked = dialog.machine
            super().accept()

    def _remove(self) -> None:
        path, machine = list(self._library.machines.items())[self.list.currentIndex().row()]
        if self.desk.decide(f"Remove {machine.name} from your library?", "Its file goes to the trash.", "Remove"):
            file = QFile(str(path))
            moved = file.moveToTrash()
            self._load()
            if not moved:
                self.problem.setText(f"There is no trash to move it to. Delete {path} yourself.")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent) and event.key() in _LIST_KEYS:
            QCoreApplication.sendEvent(self.list, event)
            return True
        return super().eventFilter(watched, event)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.list.scrollTo(self.list.currentIndex(), QTreeWidget.ScrollHint.PositionAtCenter)

    def accept(self) -> None:
        if self.machine:
            self.picked = fresh_copy(self.machine)
            self.desk.settings.setValue(_LAST_PICK, self.machine.name)
            super().accept()


def _squeezed(text: str) -> str:
    return re.sub(r"[\W_]+", " ", text.casefold())
