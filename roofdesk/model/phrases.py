"""Numbers as they read inside a sentence."""

from collections.abc import Iterable

from roofdesk.model.units import Dimension, format_number, format_quantity


def format_factor(factor: float | None) -> str:
    return "\N{EN DASH}" if factor is None or not factor > 0 else f"{format_number(factor)}×"


def format_seconds(seconds: float | None) -> str:
    return format_quantity(seconds, Dimension.TIME)


def format_bytes(count: float | None) -> str:
    return format_quantity(count, Dimension.BYTES)


def format_count(count: float) -> str:
    """A whole number in full, as "16,384"."""
    return f"{count:,.0f}" if count == round(count) and count < 1e15 else format_number(count, 6)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("ch") else "s")


def listed(names: Iterable[str], conjunction: str = "and") -> str:
    """Text such as "L1, L2 and DRAM"."""
    *first, last = names
    return f"{', '.join(first)} {conjunction} {last}" if first else last
