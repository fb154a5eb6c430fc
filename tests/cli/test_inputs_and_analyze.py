import csv
import io
import json
import os
import subprocess
import sys

import pytest
from pytest import approx

from roofdesk.cli.main import main
from roofdesk.storage.session import load_session

TEXTBOOK = ["--ceiling", "FP32=200 GFLOP/s", "--ceiling", "DRAM=50 GB/s"]


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "baseline.csv"
    path.write_text('kernel,seconds,flop,bytes\n"dot(float*, float*)",0.2,2e9,8e9\n')
    return path


@pytest.fixture
def analyze(capsys):
    def analyze(*arguments):
        assert main(["analyze", *map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return analyze


def test_the_json_shape(analyze, table):
    result = analyze(table, *TEXTBOOK, "--precision", "fp32")
    assert [(c["name"], c["op_per_s"]) for c in result["machines"][0]["compute"]] == [("FP32", 2e11)]
    assert [(c["name"], c["byte_per_s"]) for c in result["machines"][0]["memory"]] == [("DRAM", 5e10)]
    expected = {
        "run": "baseline", "name": "dot(float*, float*)", "seconds": 0.2, "flops": {"FP32": 2e9},
        "bytes": {"DRAM": 8e9}, "flop_per_s": 1e10, "intensity": {"DRAM": 0.25},
        "attainable_flop_per_s": 1.25e10, "limit": "DRAM", "fraction_of_roof": approx(0.8),
    }  # fmt: skip
    assert {key: result["kernels"][0][key] for key in expected} == expected


def test_without_a_machine_the_limit_is_unknown(analyze, table):
    result = analyze(table)
    assert (result["kernels"][0]["limit"], result["kernels"][0]["fraction_of_roof"]) == (None, None)
    assert any("No machine" in notice for notice in result["notices"])


def test_a_kernel_above_its_roof_is_named(analyze, table):
    notices = analyze(table, "--ceiling", "DRAM=20 GB/s")["notices"]
    assert any("above" in notice and "dot(float*, float*)" in notice for notice in notices)


def test_a_ceiling_changes_a_catalogue_machine(analyze, table):
    result = analyze(table, "--machine", "h100 sxm", "--ceiling", "DRAM=80 GB/s")
    assert (result["machines"][0]["name"], result["kernels"][0]["fraction_of_roof"]) == ("NVIDIA H100 SXM", approx(0.5))


def test_the_table_and_the_csv(table, capsys):
    main(["analyze", str(table), *TEXTBOOK])
    assert capsys.readouterr().out.splitlines()[-1].split()[-4:] == ["80%", "DRAM", "40", "ms"]
    main(["analyze", str(table), *TEXTBOOK, "--csv"])
    (row,) = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert float(row["fraction_of_roof"]) == approx(0.8)


def test_import_adds_runs_in_order_to_one_machine(analyze, table, tmp_path, capsys):
    session = tmp_path / "work.roofdesk"
    assert main(["import", str(table), "-o", str(session), *TEXTBOOK]) == 0
    assert main(["import", str(table), "-o", str(session), "--run", "fused"]) == 0
    assert main(["import", str(table), "-o", str(session), *TEXTBOOK]) == 0
    capsys.readouterr()
    result = analyze(session)
    assert [kernel["run"] for kernel in result["kernels"]] == ["baseline", "fused", "baseline (2)"]
    assert [kernel["fraction_of_roof"] for kernel in result["kernels"]] == approx([0.8] * 3)
    assert len(result["machines"]) == 1


def test_other_ceilings_leave_earlier_runs_alone(analyze, table, tmp_path, capsys):
    session = tmp_path / "work.roofdesk"
    main(["import", str(table), "-o", str(session), *TEXTBOOK])
    main(["import", str(table), "-o", str(session), "--ceiling", "DRAM=100 GB/s"])
    capsys.readouterr()
    assert [kernel["fraction_of_roof"] for kernel in analyze(session)["kernels"]] == approx([0.8, 0.4])


def test_options_apply_to_a_session_without_changing_it(analyze, table, tmp_path, capsys):
    session = tmp_path / "work.roofdesk"
    main(["import", str(table), "-o", str(session), *TEXTBOOK])
    capsys.readouterr()
    before = load_session(session)
    assert analyze(session, "--ceiling", "DRAM=80 GB/s")["kernels"][0]["fraction_of_roof"] == approx(0.5)
    assert load_session(session) == before


@pytest.mark.parametrize("content", [b"my thesis", b"\x89HDF\r\n\x1a\n damaged"])
def test_import_never_overwrites_what_it_cannot_read(table, tmp_path, capsys, content):
    target = tmp_path / "precious.roofdesk"
    target.write_bytes(content)
    assert main(["import", str(table), "-o", str(target)]) == 1
    assert target.read_bytes() == content
    assert "precious.roofdesk" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["analyze"], "at least one INPUT"),
        (["analyze", "absent.csv"], "absent.csv"),
        (["analyze", "--ceiling", "FP32=200"], "Add a unit"),
        (["analyze", "--machine", "no such thing"], "no such thing"),
        (["analyse"], "no such file or command"),
    ],
)
def test_a_problem_is_one_plain_line(arguments, message, capsys):
    assert main(arguments) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def bare_run(*arguments, **environment):
    home = {"ROOFDESK_HOME": os.environ["ROOFDESK_HOME"]}
    command = [sys.executable, "-m", "roofdesk", *map(str, arguments)]
    return subprocess.run(command, env=home | environment, capture_output=True, text=True, timeout=60)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_it_points_to_the_commands():
    done = bare_run()
    assert done.returncode == 1
    assert "no display" in done.stderr and "roofdesk analyze" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs an empty environment")
def test_plot_needs_no_environment(table, tmp_path):
    done = bare_run("plot", table, *TEXTBOOK, "--precision", "FP32", "-o", tmp_path / "out.pdf")
    assert done.returncode == 0
    assert all(line.startswith("note: ") for line in done.stderr.splitlines())
    assert (tmp_path / "out.pdf").read_bytes().startswith(b"%PDF")


def test_a_slip_in_the_arguments_is_one_line_too(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["plot", "run.csv"])
    (line,) = capsys.readouterr().err.splitlines()
    assert "--output" in line


@pytest.mark.skipif(sys.platform != "linux", reason="other systems' file names are always text")
def test_a_file_name_that_is_not_text(analyze, table, tmp_path, capsys):
    odd = table.rename(tmp_path / os.fsdecode(b"r\xe9sultat.csv"))
    assert analyze(odd)["kernels"][0]["run"] == "r?sultat"
    assert main(["analyze", str(odd), "--csv"]) == 0
    assert "r?sultat" in capsys.readouterr().out


def test_with_standard_error_closed_notices_stay_out_of_the_results(analyze, table, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", None)
        result = analyze(table)
        sys.stderr.close()
    assert result["notices"]


def test_a_workload_without_a_machine_has_an_intensity_and_no_bound(capsys):
    assert main(["workload", "dot", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    (kernel,) = result["kernels"]
    assert (result["machines"], kernel["intensity"], kernel["limit"]) == ([], {"DRAM": 0.25}, None)
