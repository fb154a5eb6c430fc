import json

import pytest
from pytest import approx

from roofdesk.cli.main import main

TEXTBOOK = ["--ceiling", "FP32=200 GFLOP/s", "--ceiling", "DRAM=50 GB/s"]
HEADER = "kernel,precision,flops,dram_bytes,seconds\n"


@pytest.fixture(autouse=True)
def synthetic_tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.csv").write_text(HEADER + "dot,FP32,2e9,8e9,0.2\ngemm,FP32,1e11,1e9,1\n")
    (tmp_path / "new.csv").write_text(HEADER + "dot,FP32,2e9,8e9,0.4\ngemm2,FP32,1e11,1e9,0.6\n")


@pytest.fixture
def printed(capsys):
    def run(*arguments):
        assert main(arguments) == 0
        text = capsys.readouterr().out
        return json.loads(text) if "--json" in arguments else text

    return run


def test_diagnose_ranks_then_explains(printed):
    result = printed("diagnose", "old.csv", *TEXTBOOK, "--json")
    assert result["runs"][0]["max_speedup"] == approx(1.2 / 0.66)
    assert [(k["name"], k["verdict"], k["max_speedup"]) for k in result["kernels"]] == [
        ("gemm", "FP32", approx(2)),
        ("dot", "DRAM", approx(1.25)),
    ]
    text = printed(
        "diagnose", "old.csv", *TEXTBOOK, "--kernel", "DOT", "--compulsory", "4 GB", "--latency", "80 ns", "--sources"
    )
    for said in ("Bound by DRAM: 80%", "4 GB of excess traffic", "4 kB in flight", "File: old.csv", "1 other kernel"):
        assert said in text


def test_compare(printed):
    result = printed("compare", "old.csv", "new.csv", "--json")
    assert result["speedup"] == approx(1.2)
    assert [(k["name"], k["status"], k["speedup"]) for k in result["kernels"]] == [
        ("dot", "slower", 0.5), ("gemm", "only before", None), ("gemm2", "only after", None),
    ]  # fmt: skip
    assert "new → old: 1 s → 1.2 s: 1.2× slower" in printed("compare", "old.csv", "new.csv", "--before", "new")


def test_whatif(printed):
    [dot] = printed("whatif", "old.csv", *TEXTBOOK, "--kernel", "dot", "--cut-traffic", "DRAM=2x", "--json")["kernels"]
    assert (dot["attainable_flop_per_s"], dot["max_speedup"], dot["seconds"]) == (approx(25e9), approx(2.5), None)
    result = printed("whatif", "old.csv", *TEXTBOOK, "--to-machine", "H100 SXM", "--to-precision", "FP4", "--json")
    assert "NVIDIA H100 SXM has no FP4 ceiling." in result["notices"]
    assert "DRAM at 100 GB/s" in printed("whatif", "old.csv", *TEXTBOOK, "--to-ceiling", "DRAM=100 GB/s")


def test_workload_in_the_common_shape(printed):
    result = printed("workload", "matmul", "n=1024", *TEXTBOOK, "--json")
    [kernel] = result["kernels"]
    assert result["machines"][0]["memory"][0]["byte_per_s"] == 50e9
    assert (kernel["flops"], kernel["bytes"]) == ({"FP32": 2 * 1024**3}, {"DRAM": 12 * 1024**2})
    assert (kernel["attainable_flop_per_s"], kernel["limit"], kernel["ridge_size"]) == (approx(200e9), "FP32", 24)
    assert kernel["seconds"] is kernel["flop_per_s"] is kernel["fraction_of_roof"] is None


def test_workload_with_a_model_and_a_comparison(printed):
    arguments = ["workload", "llm-decode", "model=qwen3 32b", "--machine", "dgx spark", "--precision", "fp4"]
    text = printed(*arguments, "--compare", "rtx 5090", "--sweep")
    assert "llm-decode (Qwen3 32B), 1 user, FP4" in text and "6.56× as fast" in text


def test_workload_lists_and_takes_own_formulas(printed):
    assert "attention-decode" in printed("workload") and len(printed("workload", "--json")["workloads"]) == 14
    result = printed("workload", "n=2^10", "--work", "3*n", "--bytes", "n*s", *TEXTBOOK, "--json")
    assert result["kernels"][0]["intensity"] == {"DRAM": 0.75}


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["workload", "matmull", *TEXTBOOK], "no workload called"),
        (["workload", "matmul", "m=3", *TEXTBOOK], "no parameter 'm'. Use n"),
        (["workload", "matmul", "n=-3", *TEXTBOOK], "n=-3"),
        (["workload", "matmul", "n=0", *TEXTBOOK], "comes to 0"),
        (["workload", "matmul", "n=1e20", *TEXTBOOK], "below 1e+30"),
        (["workload", "matmul", "512", *TEXTBOOK], "KEY=VALUE"),
        (["workload", "dot", "model=phi", *TEXTBOOK], "does not depend on a language model"),
        (["workload", "--work", "n", *TEXTBOOK], "both --work and --bytes"),
        (["compare", "old.csv"], "needs two runs"),
        (["compare", "old.csv", "new.csv", "old.csv"], "--before and --after"),
        (["diagnose", "old.csv", "--kernel", "fft"], "No kernel's name"),
        (["diagnose", "old.csv", "--compulsory", "1 GB"], "for one kernel"),
        (["whatif", "old.csv"], "Give a change"),
        (["whatif", "old.csv", "--cut-traffic", "0"], "above zero"),
    ],
)
def test_mistakes_get_one_plain_message(arguments, said, capsys):
    assert main(arguments) == 1
    output = capsys.readouterr()
    assert said in output.err and not output.out
