"""How notices about what a file lacks begin, so that a join can withdraw those that it has answered."""

from collections.abc import Collection

from roofdesk.model import hardware

NO_WORK = "No FLOP counts"
NO_BYTES = "No byte counts"
NO_TIME = "No durations"
ESTIMATED_TIME = "Durations are estimated"
"""Also tells a join to prefer the times of any other part."""


def no_counts_of(resource: str) -> str:
    """For one precision or level that is lacking while others are there."""
    return f"No {resource} byte counts" if hardware.is_level(resource) else f"No {resource} counts"


def answered_by(known: Collection[str]) -> tuple[str, ...]:
    """The beginnings of the notices that no longer hold, given these resources and perhaps "seconds"."""
    resources = [name for name in known if name != "seconds"]
    general = [NO_BYTES if hardware.is_level(resource) else NO_WORK for resource in resources]
    return (*general, *map(no_counts_of, resources), *([NO_TIME] if "seconds" in known else []))
