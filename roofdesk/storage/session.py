"""Opening and saving sessions. No function here overwrites work that it has not seen, unless told to."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from roofdesk.errors import Cancelled, Progress, ReadError, RoofdeskError, no_progress
from roofdesk.model.lineage import Lineage
from roofdesk.model.project import Project
from roofdesk.model.references import repaired
from roofdesk.model.teamwork.stamps import stamped
from roofdesk.storage import records
from roofdesk.storage.atomic import replacing
from roofdesk.storage.locking import sole_writer
from roofdesk.storage.validation import validate

SUFFIX = ".roofdesk"

_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_HASH = "sha256"


class ChangedOnDisk(RoofdeskError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path.name} has changed on disk since it was opened, so it was not overwritten. "
            "Merge the two, or save under another name."
        )


class NewerFormat(ReadError):
    def __init__(self, path: Path, version: int) -> None:
        problem = f"this session is in format {version}, from a newer roofdesk"
        super().__init__(path, problem, remedy="Update roofdesk to open it or save over it.")


def is_session(path: Path | str) -> bool:
    """Whether the file starts like a session. Only `load_session` can tell that it is a sound one."""
    try:
        # Peeking at a pipe would eat its first bytes.
        if not Path(path).is_file():
            return False
        with Path(path).open("rb") as stream:
            return stream.read(len(_HDF5_SIGNATURE)) == _HDF5_SIGNATURE
    except OSError:
        return False


def has_content(path: Path) -> bool:
    """An empty file, such as `mktemp` makes, holds nobody's work."""
    return path.exists() and not (path.is_file() and path.stat().st_size == 0)


def load_session(path: Path | str, progress: Progress = no_progress) -> Project:
    """Read and check the whole file. Raises `ReadError` if it is damaged, foreign, too large or too new."""
    from roofdesk.storage import container

    path = Path(path)
    with _opened(path) as (stream, file):
        fingerprint = _fingerprint(stream)
        text, columns = container.read(file, os.fstat(stream.fileno()).st_size, progress)
        project = records.decode(text.data, columns)
        validate(project)
    project.lineage.files[_real(path)] = fingerprint
    return project


def save_session(
    project: Project, path: Path | str, progress: Progress = no_progress, *, overwrite: bool = False
) -> Project:
    """Write `project`, atomically, and return it as `load_session` would.

    Unless `overwrite`, it refuses a file that is not a session, and raises `ChangedOnDisk` for one that has changed
    since this project was read from it or saved to it. A session from a newer version is always refused.
    """
    with writing(path):
        return write_session(project, Path(path), progress, overwrite=overwrite)


def update_session(path: Path | str, edit: Callable[[Project], Project]) -> Project:
    """Read the session, or start one, then edit and save it, while any other writer waits."""
    path = Path(path)
    with writing(path):
        return write_session(edit(load_session(path) if has_content(path) else Project()), path)


@contextmanager
def writing(path: Path | str) -> Iterator[None]:
    """Keep other writers of `path` waiting."""
    with sole_writer(_real(Path(path))):
        yield


def write_session(
    project: Project, path: Path, progress: Progress = no_progress, *, overwrite: bool = False
) -> Project:
    """`save_session` for a caller that is already `writing`."""
    from roofdesk.storage import container

    lineage, real = project.lineage, _real(path)
    project = repaired(project)
    version = stamped(project, lineage.saves.get(real))
    saved = replace(project, lineage=Lineage(version))
    try:
        text, columns = records.encode(project, version)
        # A file that would not open must never take the place of one that does.
        validate(records.decode(text, columns))
        image = container.image(text, columns, progress)
    except (ValueError, TypeError) as error:
        raise RoofdeskError(f"Could not save {path}: {error}. Nothing was changed.") from error
    with replacing(path) as temporary:
        temporary.write_bytes(image)
        # As late as can be, since git or a mail program takes no lock.
        _require_replaceable(path, lineage.files.get(real), overwrite)
    lineage.saves[real] = version
    lineage.files[real] = saved.lineage.files[real] = hashlib.new(_HASH, image).hexdigest()
    return saved


def _require_replaceable(path: Path, expected: str | None, overwrite: bool) -> None:
    if not has_content(path):
        return
    if expected and not overwrite:
        with path.open("rb") as stream:
            if _fingerprint(stream) != expected:
                raise ChangedOnDisk(path)
        return
    try:
        with _opened(path):
            pass
    except ReadError as error:
        if isinstance(error, NewerFormat):
            raise
        if not overwrite:
            raise ReadError(path, error.problem, remedy="It was not overwritten. Choose another name.") from error


@contextmanager
def _opened(path: Path) -> Iterator[tuple[BufferedReader, Any]]:
    """The stream and HDF5 file of a session in a known format. Whatever goes wrong within becomes a `ReadError`."""
    from roofdesk.storage import container

    try:
        if path.exists() and not path.is_file():
            raise ReadError(path, "this is not a file", remedy=f"Choose a {SUFFIX} file.")
        stream = path.open("rb")
    except OSError as error:
        raise ReadError(path, error.strerror or str(error), remedy="Check the name and its permissions.") from error
    foreign = ReadError(path, "this is not a roofdesk session", remedy="Choose a file that roofdesk saved.")
    with stream:
        try:
            if stream.read(len(_HDF5_SIGNATURE)) != _HDF5_SIGNATURE:
                raise foreign
            with container.open_file(stream) as file:
                version = container.format_version(file)
                if version is None:
                    raise foreign
                if version > container.FORMAT_VERSION:
                    raise NewerFormat(path, version)
                yield stream, file
        except (ReadError, Cancelled):
            raise
        except container.TooLarge as error:
            raise ReadError(path, f"this session is too large: {error}", remedy="Ask for a smaller one.") from error
        except MemoryError as error:
            raise ReadError(path, "this session does not fit in memory", remedy="Close other programs.") from error
        # HDF5 reports damage as nearly any kind of exception.
        except Exception as error:
            reason = str(error.args[0] if isinstance(error, KeyError) else error)[:200]
            remedy = "Use a backup, or ask for another copy."
            raise ReadError(path, f"this session is damaged ({reason})", remedy=remedy) from error


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _fingerprint(stream: BufferedReader) -> str:
    """Of the content, as times and sizes are too coarse on network drives, and change with a mere checkout."""
    stream.seek(0)
    return hashlib.file_digest(stream, _HASH).hexdigest()
