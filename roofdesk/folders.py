"""The user's own folders. ROOFDESK_HOME puts them all in one place, for a portable or a throw-away set-up."""

import os
from pathlib import Path
from typing import Literal


def user_folder(kind: Literal["config", "data", "state"]) -> Path:
    """It may not exist yet."""
    if home := os.environ.get("ROOFDESK_HOME"):
        return Path(home) / kind
    import platformdirs

    return Path(getattr(platformdirs, f"user_{kind}_path")("roofdesk", appauthor=False))
