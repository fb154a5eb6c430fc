"""What the live plot shows: the current figure's drawing, made again only when it is next needed."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QSize, QTimer, Signal

from roofdesk.figure.drawing import Drawing
from roofdesk.model.project import Project, Ref
from roofdesk.ui.document import Document
from roofdesk.ui.plot.surface import Sheet, lay_out

Edit = Callable[[Project], Project]

SETTLE_MS = 180
MAX_EXPLAINED = 8
"""Up to this many selected points are sure of a label, and have their own roofs drawn."""
REACH_PX = 5
"""How near the pointer must be to hit something."""


class Stage(QObject):
    outdated = Signal()

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self.document = document
        self.size = QSize(640, 420)
        self.as_page = False
        self._draft: Edit | None = None
        self._sheet: Sheet | None = None
        self._explained: tuple[Ref, ...] = ()
        self._is_current = False
        self._is_steady = False
        self._is_held = False
        self._settling = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._settling.timeout.connect(self._settle)
        document.changed.connect(self.redraw)
        document.selection_changed.connect(self._follow_selection)
        document.view_changed.connect(self._outdate)

    @property
    def sheet(self) -> Sheet:
        if self._sheet is None or not self._is_current:
            document = self.document
            project = self._draft(document.project) if self._draft else document.project
            self._explained = self._to_explain()
            self._sheet = lay_out(
                project,
                project.figures[document.figure_id],
                self.size,
                as_page=self.as_page,
                selected=self._explained,
                steady=self._sheet.drawing if self._sheet and self._is_steady else None,
            )
            self._is_current = True
        return self._sheet

    @property
    def last_sheet(self) -> Sheet:
        """In mid-gesture, a sheet with the right margins but perhaps an earlier view; it saves a drawing per event."""
        return self._sheet if self._sheet and self._is_steady else self.sheet

    @property
    def drawing(self) -> Drawing:
        return self.sheet.drawing

    @property
    def reach(self) -> float:
        """`REACH_PX`, in points."""
        return REACH_PX / self.last_sheet.page_map.scale

    def snapping_reach(self, snap: bool) -> float | None:
        return 1.5 * self.reach if snap else None

    def resize(self, size: QSize) -> None:
        self.size = size
        self.redraw()

    def set_as_page(self, as_page: bool) -> None:
        self.as_page = as_page
        self.redraw()

    def show_draft(self, edit: Edit | None) -> None:
        """Show what `edit` would do, without doing it. A drag thus ends as one undo step, or with Esc as none."""
        if edit or self._draft:
            self._draft = edit
            self._outdate()

    def keep_steady(self) -> None:
        """Until the plot has rested for a moment, keep its margins, labels and legend where they are."""
        self._is_steady = self._is_steady or self._is_current
        self._settling.start()

    def hold(self, held: bool) -> None:
        """A button that is held down is no rest."""
        self._is_held = held
        if not held and self._is_steady:
            self._settling.start()

    def redraw(self) -> None:
        self._is_steady = False
        self._outdate()

    def _to_explain(self) -> tuple[Ref, ...]:
        return self.document.selection if len(self.document.selection) <= MAX_EXPLAINED else ()

    def _follow_selection(self) -> None:
        if self._sheet and self._is_current and self._explained == self._to_explain():
            # The drawing holds. A new sheet has the canvas paint its highlights again.
            self._sheet = Sheet(*self._sheet)
            self.outdated.emit()
        else:
            self.redraw()

    def _settle(self) -> None:
        if self._is_steady and not self._is_held and not self._draft:
            self.redraw()

    def _outdate(self) -> None:
        self._is_current = False
        self.outdated.emit()
