"""How notices about what a file lacks begin, so that a join can withdraw those that it has answered."""

import re
from collections.abc import Collection

from roofdesk.model import hardware

NO_WORK = "No FLOP counts"
NO_BYTES = "No byte counts"
NO_TIME = "No durations"
ESTIMATED_TIME = "Durations are estimated"
"""Also tells a join to prefer the times of any other part."""

_NAMED = re.compile(r"No (\w[\w ]*?)(?: byte)? counts")


def no_counts_of(*resources: str) -> str:
    """For some precisions, or some levels, that are lacking while others are there."""
    return f"No {' or '.join(resources)}{' byte' if hardware.is_level(resources[0]) else ''} counts"


def still_lacking(notice: str, known: Collection[str]) -> str:
    """What is left of a notice, given these resources and perhaps "seconds". Empty if it no longer holds."""
    for opening, answers in ((NO_WORK, hardware.OP_CLASSES), (NO_BYTES, hardware.LEVELS), (NO_TIME, ("seconds",))):
        if notice.startswith(opening):
            return "" if any(name in known for name in answers) else notice
    if not (found := _NAMED.match(notice)):
        return notice
    named = found[1].split(" or ")
    lacking = [resource for resource in named if resource not in known]
    if lacking == named:
        return notice
    return no_counts_of(*lacking) + notice[found.end() :] if lacking else ""
