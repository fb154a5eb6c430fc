"""Writing a file so that it is always either the old version or the new one."""

import glob
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from roofdesk.errors import RoofdeskError


class WriteError(RoofdeskError):
    def __init__(self, path: Path, cause: OSError) -> None:
        reason = os.strerror(cause.errno) if cause.errno else str(cause)
        super().__init__(f"Could not write {path}: {reason}. Nothing was changed.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a sibling to write, which then takes the place of `path`, keeping its permissions and any symlink."""
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f"{_prefix(target)}{secrets.token_hex(4)}.tmp")
    try:
        if target.exists() and not target.is_file():
            # Renaming over a device or a pipe would destroy it.
            raise OSError("It is not an ordinary file")
        temporary.touch(exist_ok=False)
        try:
            if target.exists():
                # A rename would go round a read-only file's protection.
                target.open("ab").close()
                shutil.copymode(target, temporary)
                # On a shared drive, the group is what lets teammates in.
                with suppress(OSError, AttributeError):
                    os.chown(temporary, -1, target.stat().st_gid)
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            temporary.replace(target)
            _sync_folder(target.parent)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise WriteError(path, error) from error


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(data)


def leftovers(target: Path) -> list[Path]:
    """The temporary files of writers of `target` that were killed, or that are still at work."""
    return list(target.parent.glob(f"{glob.escape(_prefix(target))}{'[0-9a-f]' * 8}.tmp"))


def _prefix(target: Path) -> str:
    # Fifty characters fit the limit on a name's length in any encoding.
    return f".{target.name[:50]}."


def _sync_folder(folder: Path) -> None:
    """Make the rename outlast a power cut, where the system allows."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
