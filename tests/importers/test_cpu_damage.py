"""What holds for every CPU format."""

import contextlib
import random
from importlib import import_module

import pytest

from roofdesk.errors import ReadError
from roofdesk.importers.contract import ReadOptions
from roofdesk.importers.source import Source
from roofdesk.model.points import place
from tests.importers import cpu_files as files

TEXTS = [
    ("likwid", files.LIKWID),
    ("likwid", files.LIKWID_TEXT),
    ("likwid", files.likwid(None, "Custom", [2, 3], files.LIKWID_EVENTS, drawn=True)),
    ("perf", files.perf()),
    ("perf", files.perf_json()),
    ("papi", files.PAPI),
    ("advisor", files.ADVISOR),
    ("advisor", files.ADVISOR_ROOFS),
    ("ert", files.ERT),
    ("carm", files.CARM),
    ("nersc", files.NERSC),
]
each_text = pytest.mark.parametrize(("tool", "text"), TEXTS, ids=[tool for tool, _ in TEXTS])


def importer(tool):
    return import_module(f"roofdesk.importers.cpu.{tool}")


def values(tool, path, text):
    """Every number that the file gives, with what it is; none if it is refused."""
    path.write_text(text)
    source, found = Source(path), set()
    with contextlib.suppress(ReadError):
        if importer(tool).sniff(source):
            imported = importer(tool).read(source, ReadOptions())
            found |= {(c.resource, c.rate) for machine in imported.machines for c in machine.ceilings.values()}
            for run in imported.runs:
                for point in map(place(run, None).point, run.kernel_ids):
                    found |= {*point.amounts.items(), *point.intensity.items(), ("seconds", point.seconds)}
    return {(name, value) for name, value in found if value is not None}


@each_text
def test_a_cut_inside_a_line_never_gives_a_wrong_number(tmp_path, tool, text):
    whole = values(tool, tmp_path / "file", text)
    assert whole
    for end in range(1, len(text), 2):
        # A file that is typed by hand may well end in a number, without a line break.
        if "\n" not in text[end - 1 : end + 1] and tool != "nersc":
            assert values(tool, tmp_path / "file", text[:end]) <= whole, text[:end][-80:]


@each_text
def test_damage_is_a_read_error_or_possible_numbers(tmp_path, tool, text):
    chance = random.Random(0)
    junk = ["", "-", ",", '"', "\n", "1e999", "9" * 40, "nan", "[", "{}", "null", "0", "|", " ", "\0", "'", "e-40"]
    for _ in range(120):
        start = chance.randrange(len(text))
        damaged = text[:start] + chance.choice(junk) + text[start + chance.choice([0, 1, 2, 8, 60]) :]
        assert all(0 <= value < 1e60 for _, value in values(tool, tmp_path / "file", damaged))


@pytest.mark.parametrize("tool", ["likwid", "perf", "papi", "advisor", "cubex", "ert", "carm", "nersc"])
def test_plain_tables_are_not_claimed(tmp_path, tool):
    for text in (
        "kernel,cycles,instructions,flops,time\nfp_add,100,200,300,0.5\n",
        "12,,gemm,100,50.00\n13,,gemv,100,25.00\n",
        "Name,Bandwidth,Type\ncopy,12.5,memory\n",
        "Event,Counter,Value\nstart,1,2\n",
        "TABLE,rows,flops\nGroup 1: small,2,3\n",
        "AI FLOPS labels\n1 2 a\n",
        "Date,ISA,Precision,Threads,Name,AI,Gflops\n2025,avx,dp,1,a,2,3\n",
    ):
        (tmp_path / "table.csv").write_text(text)
        assert not importer(tool).sniff(Source(tmp_path / "table.csv")), text
