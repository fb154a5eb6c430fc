"""Where the shipped data lives: inside the package when installed, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent

RESOURCES = _ROOT / "resources"
EXAMPLES = _ROOT / "sessions"
MANUAL = _ROOT / "docs"
