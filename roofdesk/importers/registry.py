"""Recognises a file by its content, and hands it to its importer."""

from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from roofdesk.errors import ReadError
from roofdesk.importers.contract import Imported, ReadOptions
from roofdesk.importers.source import Source

# In the order asked. Each is loaded only when its turn comes; `table` takes any table, so it is last.
IMPORTERS = (
    "nvidia.ncu",
    "nvidia.nvprof",
    "amd.uprof",
    "amd.rocprof",
    "machines.machine_file",
    "cpu.cubex",
    "cpu.papi",
    "cpu.ert",
    "cpu.likwid",
    "cpu.advisor",
    "cpu.carm",
    "cpu.nersc",
    "cpu.perf",
    "table.reader",
)


class Importer(Protocol):
    def sniff(self, source: Source) -> bool: ...
    def read(self, source: Source, options: ReadOptions) -> Imported: ...


def read_path(path: Path, options: ReadOptions | None = None) -> Imported:
    """Everything that a profiler's file or folder, a table or a file of ceilings holds."""
    source = Source(path)
    try:
        return _importer_for(source).read(source, options or ReadOptions())
    except OSError as error:
        raise ReadError(error.filename or path, error.strerror or str(error)) from error


def _importer_for(source: Source) -> Importer:
    if not source.is_folder and not source.head_bytes.strip():
        raise ReadError(source.path, "the file is empty", remedy="Check that the profiler finished writing it.")
    for name in IMPORTERS:
        importer = cast(Importer, import_module(f"roofdesk.importers.{name}"))
        if importer.sniff(source):
            return importer
    raise ReadError(
        source.path,
        f"not a {'folder' if source.is_folder else 'file'} that roofdesk can read",
        remedy="Give a session, a profiler's CSV, text or JSON output, a table of kernels or a machine file.",
    )
