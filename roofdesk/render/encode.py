"""Qt's writers, into memory."""

from PySide6.QtCore import QBuffer, QIODevice
from PySide6.QtGui import QImage, QImageWriter

from roofdesk.errors import RoofdeskError


def open_buffer() -> QBuffer:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    return buffer


def png_bytes(image: QImage) -> bytes:
    buffer = open_buffer()
    writer = QImageWriter(buffer, b"png")
    if not writer.write(image):
        raise RoofdeskError(f"The image could not be encoded: {writer.errorString()}.")
    return bytes(buffer.data().data())
