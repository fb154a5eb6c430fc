"""What the commands print: results on standard output, notices on standard error."""

import re
import sys
from collections.abc import Collection, Iterable, Sequence

import msgspec

MAX_NOTICES = 50

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Names come from other people's files, and must not steer the terminal."""
    return _CONTROL_CHARACTERS.sub("\N{REPLACEMENT CHARACTER}", text)


def print_json(value: object) -> None:
    """NaN and infinity become null."""
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def print_notices(notices: Iterable[str]) -> None:
    lines = list(notices)
    if len(lines) > MAX_NOTICES:
        lines[MAX_NOTICES - 1 :] = [f"{len(lines) - MAX_NOTICES + 1:,} more; roofdesk analyze --json lists them all."]
    for line in lines:
        print(printable(f"note: {line}"), file=sys.stderr)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], *, numeric: Collection[str] = ()) -> None:
    """Aligned columns; those named in `numeric` to the right."""
    lines = [header, *rows]
    cells = [
        f"{{:{'>' if title in numeric else '<'}{max(map(len, column))}}}"
        for title, column in zip(header, zip(*lines, strict=True), strict=True)
    ]
    layout = "  ".join(cells)
    print(printable("\n".join(layout.format(*line).rstrip() for line in lines)))
