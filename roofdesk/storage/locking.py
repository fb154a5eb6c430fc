"""One writer at a time, across processes, users and hosts."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from roofdesk.errors import RoofdeskError
from roofdesk.storage.atomic import WriteError, leftovers

WAIT_SECONDS = 120.0


@contextmanager
def holding(lock_path: Path, wait_seconds: float) -> Iterator[None]:
    """Hold a lock that the system frees if this process dies, and that leaves no file. Raises `TimeoutError`."""
    from filelock import FileLock

    # Teammates on a shared drive must be able to open each other's lock.
    with FileLock(lock_path, timeout=wait_seconds, mode=0o666, thread_local=False):
        try:
            yield
        finally:
            # While still held: filelock lets go of a lock file that it finds unlinked, and tries again.
            with suppress(OSError):
                lock_path.unlink()


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """`path` must be resolved, so that every name of a file has the same lock."""
    try:
        # filelock would create a mistyped folder.
        path.parent.stat()
        with holding(path.with_name(f".{path.name[:50]}.lock"), WAIT_SECONDS):
            for leftover in leftovers(path):
                with suppress(OSError):
                    leftover.unlink()
            yield
    except TimeoutError:
        raise RoofdeskError(f"Another program is still writing {path}. Nothing was changed. Try again.") from None
    except OSError as error:
        raise WriteError(path, error) from error
