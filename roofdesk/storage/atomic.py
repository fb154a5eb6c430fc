"""Writing a file so that it is always either the old version or the new one."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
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
    temporary = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.tmp")
    try:
        temporary.touch(exist_ok=False)
        try:
            if target.exists():
                # A rename would go round a read-only file's protection.
                target.open("ab").close()
                shutil.copymode(target, temporary)
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise WriteError(path, error) from error


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(data)
