"""What Qt needs from the system. Qt aborts when something is missing, so it is checked first.

The set-up script uses this before anything is installed: keep to the standard library.
"""

import ctypes
import os
import shlex
import shutil
import sys
from typing import NamedTuple

from roofdesk.errors import RoofdeskError

# Each library, and the Debian package that has it.
DRAWING_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libX11.so.6": "libx11-6",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libfreetype.so.6": "libfreetype6",
}
_XCB_PARTS = {
    "cursor": 0, "icccm": 4, "keysyms": 1, "image": 0, "util": 1, "randr": 0, "render": 0, "render-util": 0,
    "shape": 0, "shm": 0, "sync": 1, "xfixes": 0, "xkb": 1,
}  # fmt: skip
WINDOW_LIBRARIES = {
    **DRAWING_LIBRARIES,
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libX11-xcb.so.1": "libx11-xcb1",
    **{f"libxcb-{part}.so.{version}": f"libxcb-{part}{version}" for part, version in _XCB_PARTS.items()},
}
HEADLESS_COMMANDS = "roofdesk analyze, plot, import and report need none: see roofdesk --help."


class Installation(NamedTuple):
    """How to get the libraries that are missing."""

    libraries: list[str]
    commands: list[list[str]]
    """To be run as root; empty where the package manager is not known."""

    def __str__(self) -> str:
        if not self.commands:
            return f"Qt needs these system libraries, which are missing: {' '.join(self.libraries)}"
        line = " && ".join(shlex.join(["sudo", *command]) for command in self.commands)
        return f"Qt needs system libraries that are missing. Install them with:\n  {line}"


def missing_libraries(needed: dict[str, str]) -> Installation | None:
    missing = [name for name in needed if not _loads(name)] if sys.platform == "linux" else []
    if not missing:
        return None
    if shutil.which("apt-get"):
        return Installation(
            missing, [["apt-get", "update"], ["apt-get", "install", "-y", *map(needed.__getitem__, missing)]]
        )
    manager = next(filter(shutil.which, ("dnf", "zypper")), None)
    return Installation(missing, [[manager, "install", "-y", *(f"{n}()(64bit)" for n in missing)]] if manager else [])


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def require_libraries(needed: dict[str, str] = DRAWING_LIBRARIES) -> None:
    if installation := missing_libraries(needed):
        raise RoofdeskError(str(installation))


def require_window_support() -> None:
    """Raise RoofdeskError unless a window can open."""
    if sys.platform != "linux":
        return
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    on_wayland = bool(os.environ.get("WAYLAND_DISPLAY")) and not platform.startswith("xcb")
    if on_wayland or (platform and not platform.startswith(("xcb", "wayland"))):
        require_libraries()
        return
    display = os.environ.get("DISPLAY")
    if not display:
        raise RoofdeskError(f"there is no display to open the window on. {HEADLESS_COMMANDS}")
    require_libraries(WINDOW_LIBRARIES)
    if not _display_answers():
        raise RoofdeskError(f"the display {display} cannot be reached. {HEADLESS_COMMANDS}")


def _display_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    # Left open: an X server resets when its last client leaves, and would turn Qt away meanwhile.
    return not xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None)))
