"""Seeded sequences of whatever the window offers, with undo, redo, save and reopen."""

import random

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCheckBox, QColorDialog, QDialog

from roofdesk.model.points import points_of
from roofdesk.model.project import Ref
from roofdesk.model.teamwork.stamps import differ
from roofdesk.storage.session import load_session
from roofdesk.ui.fields import ChoiceField, Field
from roofdesk.ui.pages import Section
from roofdesk.ui.welcome import EXAMPLE_TITLES, example_path
from tests.projects import profiled

STEPS = 60
TEXTS = ("", "2", "0.5", "-1", "3 ms", "2 GB/s", "7 TFLOP/s", "1 GB", "gemm<b>&", "=A1", "1e29", "4 x 3 in", "名前")
ACTIONS = (
    "edit.", "annotate.", "plot.", "run.earlier", "run.later", "add.run", "add.ceiling", "figure.new",
    "figure.duplicate", "figure.delete", "figure.next", "view.kernels", "view.ranking", "view.comparison",
)  # fmt: skip
NEVER_CHANGE_NUMBERS = ("annotate.", "plot.", "figure.", "view.", "edit.hide", "edit.isolate", "edit.copy", "run.")


def numbers(project):
    return {run_id: list(points_of(project, run_id)) for run_id in project.runs}


def selectable(project):
    return [
        *(Ref("machine", machine_id) for machine_id in project.machines),
        *(Ref("ceiling", ceiling_id) for machine in project.machines.values() for ceiling_id in machine.ceilings),
        *(Ref("run", run_id) for run_id in project.runs),
        *(Ref("point", kernel_id, run.id) for run in project.runs.values() for kernel_id in run.kernel_ids),
        *(Ref("annotation", annotation_id) for annotation_id in project.annotations),
        *(Ref("projection", projection_id) for projection_id in project.projections),
    ]


def select(app, dice):
    refs = selectable(app.project)
    app.document.select(dice.sample(refs, min(len(refs), dice.choice((0, 1, 1, 1, 1, 3)))))


def run_command(app, dice):
    commands = app.window.commands
    action_id = dice.choice([key for key in commands.rows if key.startswith(ACTIONS) and commands[key].isEnabled()])
    before = numbers(app.project)
    commands[action_id].trigger()
    if action_id.startswith(NEVER_CHANGE_NUMBERS):
        assert numbers(app.project) == before, action_id


def use_inspector(app, dice):
    for section in app.workspace.inspector.findChildren(Section):
        section.set_expanded(True)
    app.settle()
    controls = [c for kind in (Field, ChoiceField, QCheckBox) for c in app.workspace.inspector.findChildren(kind)]
    control = dice.choice([control for control in controls if control.isVisible() and control.isEnabled()] or [None])
    if isinstance(control, Field):
        control.line.setText(dice.choice(TEXTS))
        QTest.keyClick(control.line, Qt.Key.Key_Return)
    elif isinstance(control, ChoiceField) and control.count():
        control.setCurrentIndex(dice.randrange(control.count()))
        control.choose(control.value())
    elif isinstance(control, QCheckBox):
        control.click()


def use_plot(app, dice):
    surface, before = app.workspace.plot.view.viewport(), numbers(app.project)
    start, end = (QPoint(dice.randrange(surface.width()), dice.randrange(surface.height())) for _ in range(2))
    QTest.mousePress(surface, Qt.MouseButton.LeftButton, pos=start)
    if dice.random() < 0.5:
        QTest.mouseMove(surface, (start + end) / 2)
        QTest.mouseMove(surface, start := end)
    QTest.mouseRelease(surface, Qt.MouseButton.LeftButton, pos=start)
    assert numbers(app.project) == before


def tick(app, dice):
    if keys := [key for key, item in app.workspace.tree.items.items() if item.parent() and item.parent().isExpanded()]:
        app.click_node(dice.choice(keys), check_box=True)


@pytest.mark.parametrize("seed", range(5))
def test_any_sequence_of_actions_saves_reopens_and_undoes(app, seed, tmp_path, monkeypatch):
    dice, session = random.Random(seed), tmp_path / "random.roofdesk"
    names = [*EXAMPLE_TITLES, None]
    name = names[seed % len(names)]
    app.load(load_session(example_path(name)) if name else profiled(200, 12, seed))
    first = app.project
    monkeypatch.setattr(app.window.desk, "ask_file_to_save", lambda *_: session)
    monkeypatch.setattr(app.window.desk, "decide", lambda *_: None)
    monkeypatch.setattr(QDialog, "exec", lambda _: 0)
    monkeypatch.setattr(QColorDialog, "getColor", lambda *_: QColor("teal"))

    for step in range(1, STEPS + 1):
        dice.choice((select, select, run_command, run_command, use_inspector, use_inspector, use_plot, tick))(app, dice)
        app.settle()
        if dialog := app.dialog():
            dialog.reject()
        if step % 20 == 0:
            app.window.commands["file.save"].trigger()
            app.settle()
            assert not app.document.modified
            assert numbers(load_session(session)) == numbers(app.project)
            assert not differ(load_session(session), app.project)

    while app.document.history.undo_label:
        app.document.undo()
    assert numbers(app.project) == numbers(first)
    assert not differ(first, app.project)
