"""The fast path of `streaming`: blocks of regular rows, parsed by pyarrow on several cores."""

import gzip
import io
import os
import sys
import zlib
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from roofdesk.errors import Progress, ReadError
from roofdesk.importers.columns import Labels, Rows
from roofdesk.importers.layouts import KERNEL
from roofdesk.importers.numbers import Numbers, parse_arrow_column
from roofdesk.importers.source import Source
from roofdesk.importers.streaming import Scan, Shape
from roofdesk.model.launches import Codes, Column

FIRST_BLOCK_BYTES = 1 << 17
"""Small, because the block that holds the header is read in Python."""
BLOCK_BYTES = 1 << 22
_LONGEST_LINE_BYTES = 1 << 22
_WORKERS = min(4, os.cpu_count() or 1)
_REPEATING_TEXT = pa.dictionary(pa.int32(), pa.string())


class _Parsed(NamedTuple):
    """A block's regular rows, and its other lines. Lines count from 0."""

    shape: Shape
    rows: Rows
    numbers: dict[str, Numbers]
    other_lines: dict[int, str]


def read_blocks(source: Source, scan: Scan, progress: Progress) -> None:
    """Feed the whole file to `scan`, in order, while the next few blocks are being parsed."""
    line = 1
    waiting: deque[tuple[Any, float, Future[_Parsed | None]]] = deque()

    def finish_oldest() -> None:
        nonlocal line
        block, share_read, parsed = waiting.popleft()
        line += _add_block(scan, block, parsed.result(), line)
        scan.check_size(share_read)
        progress(share_read)

    with ThreadPoolExecutor(_WORKERS) as pool, closing(_blocks(source)) as blocks:
        for block, share_read in blocks:
            waiting.append((block, share_read, pool.submit(_parse, block, scan.shape)))
            while len(waiting) > (_WORKERS if scan.shape else 0):
                finish_oldest()
        while waiting:
            finish_oldest()


def _add_block(scan: Scan, block: Any, parsed: _Parsed | None, first_line: int) -> int:
    """Returns the number of lines that the block ends."""
    if not parsed or parsed.shape != scan.shape or any(map(scan.format.header_in, parsed.other_lines.values())):
        text = str(block, "utf_8", "replace")
        scan.read_text(text, first_line)
        return text.count("\n")
    rows = parsed.rows
    scan.add_rows(Rows(rows.lines + first_line, rows.labels, rows.numbers), parsed.numbers)
    if parsed.other_lines:
        scan.add_stray_lines([(first_line + index, text) for index, text in parsed.other_lines.items()])
    return len(rows) + len(parsed.other_lines)


def _blocks(source: Source) -> Generator[tuple[Any, float], None, None]:
    """Whole lines as UTF-8, each block with the share of the file read so far.

    They are in pyarrow's own memory, which it reuses, and which its threads can release without Python's lock.
    """
    is_compressed = source.path.suffix == ".gz"
    is_plain = is_compressed or (source.encoding in ("ascii", "utf_8_sig") and b"\n" in source.head_bytes)
    file_size = source.path.stat().st_size
    with source.path.open("rb") as raw, gzip.open(raw) if is_compressed else raw as file:
        try:
            for block in _plain_blocks(file) if is_plain else _transcoded_blocks(file, source.encoding):
                yield block, raw.tell() / file_size
        except (EOFError, zlib.error) as error:
            raise ReadError(
                source.path, "the compressed file is damaged or cut off", remedy="Copy it again."
            ) from error


def _plain_blocks(file: io.BufferedIOBase) -> Iterator[Any]:
    size = FIRST_BLOCK_BYTES
    while True:
        block = pa.allocate_buffer(size + _LONGEST_LINE_BYTES)
        view = memoryview(block).cast("B")
        if not (filled := file.readinto(view[:size])):
            return
        rest = file.readline(_LONGEST_LINE_BYTES)
        view[filled : filled + len(rest)] = rest
        yield block.slice(0, filled + len(rest))
        size = BLOCK_BYTES


def _transcoded_blocks(file: Any, encoding: str) -> Iterator[Any]:
    size = FIRST_BLOCK_BYTES
    with io.TextIOWrapper(file, encoding or "utf_8", "replace") as text:
        while lines := text.read(size) + text.readline():
            block = pa.BufferOutputStream()
            block.write(lines.encode())
            yield block.getvalue()
            size = BLOCK_BYTES


def _parse(block: Any, shape: Shape | None) -> _Parsed | None:
    """None if the block needs a closer look: it may hold a header, an unclosed quote or the end of a cut file."""
    data = np.frombuffer(block, np.uint8)
    if shape is None or data[-1] != ord("\n"):
        return None
    layout = shape.layout
    try:
        columns, other_lines = _split(block, shape)
        line_count = _count_lines(data)
        if not columns or len(columns[layout.labels[KERNEL]]) + len(other_lines) != line_count:
            return None
        spans = {name: _spans(columns[start], columns[end]) for name, (start, end) in layout.spans.items()}
    except ValueError:
        return None
    labels = {
        name: _labels(columns[position], layout.kernel_suffix if name == KERNEL else "")
        for name, position in layout.labels.items()
    }
    header = set(layout.header) - {""}
    values = [value for column in labels.values() for value in column.values]
    if "" in labels[KERNEL].values or not header.isdisjoint(values) or any(value != value.strip() for value in values):
        return None
    numbers = {name: _numbers(columns[position], shape.decimal) for name, position in layout.numbers.items()}
    lines = np.delete(np.arange(line_count), list(other_lines))
    return _Parsed(shape, Rows(lines, labels, spans), numbers, other_lines)


def _split(block: Any, shape: Shape) -> tuple[dict[int, Any], dict[int, str]]:
    """The wanted columns of the rows of the usual width, by position, and the other lines."""
    other_lines: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        other_lines[row.number - 1] = row.text
        return "skip"

    layout = shape.layout
    repeating = [*layout.labels.values(), *(layout.numbers.values() if layout.needs_metric else ())]
    types = {f"{position}": _REPEATING_TEXT if position in repeating else pa.string() for position in layout.positions}
    names = list(map(str, range(shape.width)))
    table = csv.read_csv(
        pa.BufferReader(block),
        csv.ReadOptions(use_threads=False, block_size=block.size + 1, column_names=names),
        csv.ParseOptions(shape.delimiter, ignore_empty_lines=False, invalid_row_handler=set_aside),
        csv.ConvertOptions(column_types=types, include_columns=list(types)),
    )
    return {int(name): table[name].combine_chunks() for name in types if len(table)}, other_lines


def _count_lines(data: Any) -> int:
    step = 1 << 18  # Small enough to stay in the cache.
    return sum(int(np.count_nonzero(data[start : start + step] == ord("\n"))) for start in range(0, len(data), step))


def _codes(column: Any) -> Codes:
    # Unlike to_numpy, this does not import pandas where it is installed.
    return np.asarray(np.from_dlpack(column.indices), np.int32)


def _labels(column: Any, suffix: str) -> Labels:
    codes, values = _codes(column), column.dictionary
    if suffix:
        stems = pc.dictionary_encode(pc.replace_substring_regex(values, suffix, ""))
        codes, values = _codes(stems)[codes], stems.dictionary
    # Interned, so that the blocks share one copy of each long name.
    return Labels(codes.astype(np.min_scalar_type(len(values))), list(map(sys.intern, values.to_pylist())))


def _numbers(column: Any, decimal: str) -> Numbers:
    if column.type != _REPEATING_TEXT:
        return parse_arrow_column(column, decimal)
    codes, (values, bad) = _codes(column), parse_arrow_column(column.dictionary, decimal)
    return Numbers(values.take(codes), np.flatnonzero(np.isin(codes, bad)) if len(bad) else bad)


def _spans(start: Any, end: Any) -> Column:
    """Raises ValueError unless all are plain timestamps."""
    written = np.concatenate([np.frombuffer(column.buffers()[2], np.uint8) for column in (start, end)])
    if not len(written) or written.max() > ord("9"):
        raise ValueError("timestamps with exponents may have been rounded")
    kind = pa.decimal128(30, 9) if written.min() < ord("0") else pa.int64()
    first, last = pc.cast(start, kind), pc.cast(end, kind)
    if min(pc.min(first).as_py(), pc.min(last).as_py()) <= 0:
        raise ValueError("timestamps are above zero")
    return np.array(np.from_dlpack(pc.cast(pc.subtract(last, first), pa.float64(), safe=False)), np.float64)
