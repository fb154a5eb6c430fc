"""Numbers as they read inside a sentence."""

from collections.abc import Iterable

from roofdesk.model.units import Dimension, format_number, format_quantity


def format_factor(factor: float | None) -> str:
    return "\N{EN DASH}" if factor is None or not factor > 0 else f"{format_number(factor)}×"


def format_seconds(seconds: float | None) -> str:
    return format_quantity(seconds, Dimension.TIME)


def format_bytes(count: float | None) -> str:
    return format_quantity(count, Dimension.BYTES)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("ch") else "s")


def listed(names: Iterable[str], conjunction: str = "and") -> str:
    """Text such as "L1, L2 and DRAM"."""
    *first, last = names
    return f"{', '.join(first)} {conjunction} {last}" if first else last
