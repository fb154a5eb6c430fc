"""The manual, the list of shortcuts and the About box, all without a network."""

from pathlib import Path

from PySide6.QtCore import QObject, QUrl
from PySide6.QtGui import QDesktopServices, QKeySequence, QTextCursor, QTextDocument, QTextLength, QTextTable
from PySide6.QtWidgets import QDialog, QHBoxLayout, QListWidget, QMessageBox, QTextBrowser

from roofdesk import __version__
from roofdesk.assets import MANUAL
from roofdesk.ui.commands import Commands, plain_name
from roofdesk.ui.desk import Action, Desk
from roofdesk.ui.menus import MENUS

SHORTCUTS = "Keyboard shortcuts"
FIRST_PAGES = ("tutorial", "window", "plot", "figures", "gallery", "analysis", "model", "machines", "tables")
TEXT_WIDTH = 760


class Help(QObject):
    def __init__(self, desk: Desk, commands: Commands) -> None:
        super().__init__(desk)
        self._desk, self._commands = desk, commands
        self.manual: Manual | None = None

    def commands(self) -> list[Action]:
        return [
            Action("help.manual", "&Manual", self._show_manual, "F1"),
            Action("help.shortcuts", "&Keyboard Shortcuts", self._show_shortcuts, "Ctrl+/"),
            Action("help.about", "&About roofdesk", self._show_about),
        ]

    def _show_manual(self) -> "Manual":
        self.manual = self.manual or Manual(self._desk, shortcuts_page(self._commands))
        self.manual.show()
        self.manual.raise_()
        return self.manual

    def _show_shortcuts(self) -> None:
        contents = self._show_manual().contents
        contents.setCurrentRow(contents.count() - 1)

    def _show_about(self) -> None:
        text = "Rooflines from any profiler: annotate them, export them, review them."
        QMessageBox.about(self._desk.window, "About roofdesk", f"<b>roofdesk {__version__}</b><p>{text}</p>")


def shortcuts_page(commands: Commands) -> str:
    lines = [f"# {SHORTCUTS}", "", "The plot and the workload explorer have more keys: see their pages."]
    for title, items in MENUS.items():
        action_ids = [each for item in items for each in ((item,) if isinstance(item, str) else item[1]) if each]
        lines += ["", f"## {title.replace('&', '')}", "", "| Keys | Command |", "|---|---|"]
        for action_id in action_ids:
            if keys := commands[action_id].shortcut().toString(QKeySequence.SequenceFormat.NativeText):
                lines.append(f"| `{keys}` | {plain_name(commands.rows[action_id])} |")
    return "\n".join(lines)


class Manual(QDialog):
    def __init__(self, desk: Desk, shortcuts: str) -> None:
        super().__init__(desk.window)
        self.setWindowTitle("roofdesk Manual")
        self._shortcuts = shortcuts
        rank = {name: position for position, name in enumerate(FIRST_PAGES)}
        self._pages = sorted(
            MANUAL.rglob("*.md"), key=lambda page: (rank.get(page.stem, len(rank)), page.parent == MANUAL, page)
        )
        self.contents = QListWidget()
        self.contents.setAccessibleName("Contents")
        self.contents.setFixedWidth(230)
        self.contents.setWordWrap(True)
        self.contents.setSpacing(2)
        self.contents.addItems([*map(_title, self._pages), SHORTCUTS])
        self.page = QTextBrowser()
        self.page.setAccessibleName("Page")
        self.page.setOpenLinks(False)
        self.page.anchorClicked.connect(self._follow)
        self.contents.currentRowChanged.connect(self._show_page)
        layout = QHBoxLayout(self)
        layout.addWidget(self.contents)
        layout.addWidget(self.page)
        self.resize(TEXT_WIDTH + 330, 680)
        self.contents.setCurrentRow(0)

    def _show_page(self, row: int) -> None:
        page = self._pages[row] if row < len(self._pages) else None
        document = QTextDocument(self.page)
        document.setBaseUrl(QUrl.fromLocalFile(str(page or MANUAL)))
        document.setMarkdown(page.read_text(encoding="utf-8") if page else self._shortcuts)
        document.setDocumentMargin(18)
        _tidy(document)
        self.page.setDocument(document)

    def _follow(self, url: QUrl) -> None:
        target = Path(self.page.document().baseUrl().resolved(url).toLocalFile()).resolve()
        if url.scheme().startswith("http"):
            QDesktopServices.openUrl(url)
        elif target in self._pages:
            self.contents.setCurrentRow(self._pages.index(target))


def _title(page: Path) -> str:
    with page.open(encoding="utf-8") as text:
        return text.readline().lstrip("#").strip()


def _tidy(document: QTextDocument) -> None:
    """Qt's Markdown leaves tables cramped, headings tight, and pictures at any size."""
    for table in document.rootFrame().childFrames():
        if isinstance(table, QTextTable):
            table_format = table.format()
            table_format.setCellPadding(4)
            table_format.setBottomMargin(8)
            table.setFormat(table_format)
    block = document.begin()
    while block.isValid():
        cursor, block_format = QTextCursor(block), block.blockFormat()
        block_format.setNonBreakableLines(False)
        if block_format.headingLevel() > 1:
            block_format.setTopMargin(16)
        cursor.setBlockFormat(block_format)
        for span in block.textFormats():
            if span.format.isImageFormat():
                picture = span.format.toImageFormat()
                picture.setMaximumWidth(QTextLength(QTextLength.Type.PercentageLength, 100))
                cursor.setPosition(block.position() + span.start)
                cursor.setPosition(block.position() + span.start + span.length, QTextCursor.MoveMode.KeepAnchor)
                cursor.setCharFormat(picture)
        block = block.next()
