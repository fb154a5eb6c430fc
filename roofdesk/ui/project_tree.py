"""The machines, runs, precisions and levels of the project, with a check box for each in the current figure."""

from typing import NamedTuple

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QVBoxLayout

from roofdesk.figure.visibility import is_shown, tick
from roofdesk.model import hardware
from roofdesk.model.machines import Machine
from roofdesk.model.points import points_of
from roofdesk.model.project import Project, Ref
from roofdesk.model.units import format_rate
from roofdesk.ui.desk import Desk
from roofdesk.ui.pages import Panel
from roofdesk.ui.text import as_tooltip

KEY = Qt.ItemDataRole.UserRole


class Node(NamedTuple):
    key: str
    """Its key in `Figure.shown`, or a heading's text."""
    parent: str
    text: str
    detail: str = ""
    tip: str = ""
    ref: Ref | None = None


def _nodes(project: Project) -> list[Node]:
    runs = [
        Node(
            run.id,
            "Runs",
            run.name,
            f"{len(points_of(project, run.id)):,}",
            _run_tip(project, run.id),
            Ref("run", run.id),
        )
        for run in project.runs.values()
    ]
    used = {r for run_id in project.runs for r in points_of(project, run_id).bounds.resources_in_use}
    offered = {ceiling.resource for machine in project.machines.values() for ceiling in machine.ceilings.values()}
    resources = sorted(used | offered, key=hardware.resource_order)
    groups = {
        "Runs": runs,
        "Machines": [node for machine in project.machines.values() for node in _machine_nodes(machine)],
        "Memory levels": [Node(r, "Memory levels", r) for r in resources if hardware.is_level(r)],
        "Precisions": [Node(r, "Precisions", r) for r in resources if not hardware.is_level(r)],
    }
    return [node for heading, nodes in groups.items() if nodes for node in (Node(heading, "", heading), *nodes)]


def _run_tip(project: Project, run_id: str) -> str:
    run = project.runs[run_id]
    machine = project.machine_of(run)
    return f"{run.name}\n{f'On {machine.name}' if machine else 'No machine'}; the number counts its kernels"


def _machine_nodes(machine: Machine) -> list[Node]:
    nodes = [
        Node(machine.id, "Machines", machine.name, "", f"{machine.name}\n{machine.scope}", Ref("machine", machine.id))
    ]
    for ceiling in sorted(machine.ceilings.values(), key=lambda c: (hardware.resource_order(c.resource), -c.rate)):
        rate = format_rate(ceiling.rate, ceiling.resource)
        tip = f"{ceiling.name} {rate}, {ceiling.basis}\n{ceiling.note}"
        # The unit is plain from the name, and the tree is narrow.
        short = rate if ceiling.is_memory else rate.removesuffix("OP/s").removesuffix("FL")
        nodes.append(Node(ceiling.id, machine.id, ceiling.name, short, tip, Ref("ceiling", ceiling.id)))
    return nodes


class ProjectTree(Panel):
    context_menu_requested = Signal(QPoint)

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.items: dict[str, QTreeWidgetItem] = {}
        self._nodes: dict[str, Node] = {}
        self.tree = tree = QTreeWidget(self)
        tree.setAccessibleName("Project")
        tree.setColumnCount(2)
        tree.setHeaderHidden(True)
        tree.setFrameShape(QTreeWidget.Shape.NoFrame)
        tree.setIndentation(13)
        tree.setUniformRowHeights(True)
        tree.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        tree.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        tree.header().setStretchLastSection(False)
        tree.header().setMinimumSectionSize(10)
        tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        tree.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        tree.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        tree.customContextMenuRequested.connect(self._request_menu)
        tree.itemChanged.connect(self._on_ticked)
        tree.itemSelectionChanged.connect(self._on_selected)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(tree)
        self.setFocusProxy(tree)

    def refresh(self) -> None:
        project, figure = self.document.project, self.document.figure
        nodes = {node.key: node for node in _nodes(project)}
        selected = {ref.id for ref in self.document.selection if not ref.run_id}
        self.tree.blockSignals(True)
        if list(nodes) != list(self._nodes):
            self._rebuild(nodes)
        for key, node in nodes.items():
            item = self.items[key]
            if node != self._nodes.get(key):
                for column, text in enumerate((node.text, node.detail)):
                    item.setText(column, text + " " * column)
                    item.setToolTip(column, as_tooltip(node.tip.strip()))
            if node.parent:
                item.setCheckState(
                    0, Qt.CheckState.Checked if is_shown(project, figure, key) else Qt.CheckState.Unchecked
                )
                item.setSelected(key in selected)
        self._nodes = nodes
        self.tree.blockSignals(False)

    def _rebuild(self, nodes: dict[str, Node]) -> None:
        folded = {key for key, item in self.items.items() if not item.isExpanded()} if self.items else {"Precisions"}
        self.tree.clear()
        self.items, self._nodes = {}, {}
        heading_font = QFont(self.font())
        heading_font.setBold(True)
        for key, node in nodes.items():
            item = self.items[key] = QTreeWidgetItem(self.items.get(node.parent) or self.tree.invisibleRootItem())
            item.setData(0, KEY, key)
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            item.setFirstColumnSpanned(not node.detail)
            if not node.parent:
                item.setFont(0, heading_font)
            if not node.ref:
                item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsSelectable)
            item.setExpanded(key not in folded)

    def _on_ticked(self, item: QTreeWidgetItem) -> None:
        ticked = item.checkState(0) == Qt.CheckState.Checked
        label = f"{'Show' if ticked else 'Hide'} {item.text(0)}"
        self.document.apply(label, tick, self.document.figure_id, item.data(0, KEY), ticked)

    def _on_selected(self) -> None:
        refs = (self._nodes[item.data(0, KEY)].ref for item in self.tree.selectedItems())
        self.document.select(filter(None, refs))

    def _request_menu(self, position: QPoint) -> None:
        self.context_menu_requested.emit(self.tree.viewport().mapToGlobal(position))
