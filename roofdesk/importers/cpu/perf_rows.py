"""The rows of `perf stat`, from its CSV (-x), JSON (-j) or plain output."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import msgspec

from roofdesk.importers.delimited import split_line

SUMMARY = "summary"

_UNITS = frozenset({"", "ns", "msec", "mib", "joules", "bytes", "mb", "gb", "c", "rpm"})
_STAMP = re.compile(rf"\d+[.,]\d+|{SUMMARY}")
_AGGREGATE = re.compile(r"S\d+(?:-[A-Z]+\d+)*|N\d+")
_PLACE = re.compile(r"CPU\d+|.+-\d+")
_EVENT = re.compile(r"[A-Za-z][^\s]*(?: \[\w+\])?")
# Found between the counter's time and the percentage of it for which it ran.
_SEPARATOR = re.compile(r'[\w%/\]]"?([^\w."%/\]\n]{1,3}?)"?\d[\d.,\s]{0,30}?"?\1"?\d{1,3}(?:[.,]\d\d?)?"?(?:\1|$)')
_PLAIN = re.compile(
    r"\s*(?P<stamp>\d+\.\d{9}(?=\s+[\d<CSN]))?\s*(?P<place>CPU\d+|(?:S\d+(?:-[A-Z]+\d+)*|N\d+)\s+\d+|\S+-\d+)?"
    r"\s+(?P<value><not \w+>|\d[\d.,'\u00a0\u202f]*) +(?:(?P<unit>ns|msec|MiB|Joules|seconds) +)?"
    r"(?P<event>time elapsed|[A-Za-z]\S*(?: \[\w+\])?)(?: +(?P<cgroup>[\w/][^\s#]*))?(?P<rest>.*)"
)
_PLAIN_SPREAD = re.compile(r"\+- [\d.,]+ (?=seconds)")
_PLAIN_RUNNING = re.compile(r"\(\s*([\d.,]+)%\)\s*$")
_JSON_PLACES = ("cpu", "core", "cache", "cluster", "die", "socket", "node", "thread")


class Row(NamedTuple):
    """One count, as text."""

    stamp: str
    """The end of its interval, under -I."""
    place: str
    """The CPU, socket or thread."""
    value: str
    unit: str
    event: str
    cgroup: str
    running: str
    """The percentage of the time for which the counter ran."""


Parser = Callable[[str], Row | None]


def parser_for(line: str) -> Parser | None:
    """What reads rows like this one, if it is a whole row of CSV or JSON."""
    if line.lstrip().startswith("{"):
        return json_row if json_row(line) else None
    for separator in dict.fromkeys(_SEPARATOR.findall(line[:2000])):
        if (row := csv_row(line, separator)) and row.running:
            return partial(csv_row, separator=separator)
    return None


def json_row(line: str) -> Row | None:
    try:
        record = msgspec.json.decode(line)
    except (msgspec.DecodeError, RecursionError):
        return None
    if not isinstance(record, dict) or "counter-value" not in record or "event" not in record:
        return None
    place = " ".join(str(record[key]) for key in _JSON_PLACES if key in record)
    fields = (str(record.get(key, "")) for key in ("counter-value", "unit", "event", "cgroup", "pcnt-running"))
    return Row(str(record.get("interval", "")), place, *fields)


def csv_row(line: str, separator: str) -> Row | None:
    """The separator is the user's choice and nothing is quoted, so the event is found first and the rest from it."""
    if '"' in line and len(separator) == 1:
        cells = split_line(line, separator)
    else:
        cells = [cell.strip() for cell in line.strip().split(separator)]
    at = next((i for i in range(2, len(cells)) if _is_event(cells[i]) and cells[i - 1].lower() in _UNITS), None)
    if at is None or not cells[at - 2]:
        return None
    before, value, unit, event, after = cells[: at - 2], cells[at - 2], cells[at - 1], cells[at], cells[at + 1 :]
    while event.count("/") == 1 and after:  # cpu/event=0xc7,umask=0x01/
        event += separator + after.pop(0)
    if separator == ":" and after and after[0].isalpha() and len(after[0]) < 4:
        event += ":" + after.pop(0)
    if not after:
        return None  # Cut off, perhaps inside the event's name.
    stamp = before.pop(0) if before and _STAMP.fullmatch(before[0]) else ""
    place = before.pop(0) if before and (_AGGREGATE.fullmatch(before[0]) or _PLACE.fullmatch(before[0])) else ""
    if before and _AGGREGATE.fullmatch(place):
        before.pop(0)  # Its number of CPUs.
    if len(before) == 1 and separator == "," and value.isdigit():
        value = f"{before.pop()}.{value}"  # A decimal comma.
    cgroup = after.pop(0) if not after[0][:1].isdigit() else ""
    spread = next((index + 1 for index, cell in enumerate(after[:2]) if cell.endswith("%")), 0)
    counter_time, running = [*after[spread : spread + 2], "", ""][:2]
    return Row(stamp, place, " | ".join([*before, value]), unit, event, cgroup, running if counter_time else "")


def plain_row(line: str) -> Row | None:
    found = _PLAIN.match(" " + _PLAIN_SPREAD.sub("", line))
    if not found:
        return None
    running = _PLAIN_RUNNING.search(found["rest"])
    return Row._make([*(found[name] or "" for name in Row._fields[:-1]), running[1] if running else "100"])


def _is_event(cell: str) -> bool:
    return cell.lower() not in _UNITS and _EVENT.fullmatch(cell) is not None
