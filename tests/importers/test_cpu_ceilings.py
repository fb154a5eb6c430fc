import json
import re

import pytest

from roofdesk.errors import ReadError
from roofdesk.model.points import place
from tests.importers.cpu_files import ADVISOR, ADVISOR_ROOFS, CARM, ERT, NERSC, only, points, read, roofs, said


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    "text",
    [
        ADVISOR,
        ADVISOR.replace('","', '";"'),
        re.sub(r'(\d)\.(\d+")', r"\1,\2", ADVISOR),
        re.sub(r"(\d)\.(\d)", r"\1,\2", ADVISOR),
        ADVISOR.replace("Self Elapsed", "Elapsed").replace("Self GFLOP", "GFLOP").replace("Self Memory", "L1"),
    ],
)
def test_advisor_keeps_children_only_where_the_parent_is_empty(tmp_path, text):
    found = read(tmp_path, text)
    placed = place(found.runs[0], None)
    assert [(placed.point(key).amounts, placed.point(key).seconds) for key in placed.kernel_ids] == [
        ({"FP64": 4.125e9, "L1": 16.5e9, "DRAM": 1.5e9}, 2),
        ({"unspecified": 1e9, "L1": 2e9}, 0.5),
        ({"FP32": 3e9, "L1": 2e9}, 0.25),
    ]
    assert list(points(found)) == ["[loop in blur at a.c:7]", "[loop in scan at a.c:9]"]
    assert said(found) == "Left out: 1 row without FLOPs or elapsed time."


def test_a_survey_may_have_decimal_commas_in_some_columns_only(tmp_path):
    found = read(tmp_path, ADVISOR.replace("4.125", "4,125"))
    assert points(found)["[loop in blur at a.c:7]"].amounts == {"FP64": 4.125e9, "L1": 16.5e9, "DRAM": 1.5e9}


def test_a_survey_without_flops_keeps_its_times(tmp_path):
    found = read(tmp_path, ADVISOR.replace("Self GFLOP", "Other"))
    assert points(found)["memcpy"].seconds == 1
    assert "No FLOP counts: run advisor --collect=roofline" in said(found)


def test_a_bad_cell_of_a_survey_is_reported(tmp_path):
    found = read(tmp_path, ADVISOR.replace("16.5", "-16.5"))
    assert points(found)["[loop in blur at a.c:7]"].amounts == {"FP64": 4.125e9, "DRAM": 1.5e9}
    assert "line 7: Self Memory GB" in said(found)


@pytest.mark.parametrize("text", [ADVISOR_ROOFS, ADVISOR_ROOFS[6:].replace(",CPU", "").replace(",", "   ")])
def test_advisor_roofs_never_mix_scopes(tmp_path, text):
    found = read(tmp_path, text)
    assert roofs(found) == {
        "DRAM": 90e9, "L1 scalar": 400e9, "FP64": 800e9, "FP64 no FMA": 400e9, "FP64 scalar": 100e9, "INT8 Tensor": 9e12
    }  # fmt: skip
    assert found.machines[0].ceiling_for("unspecified").rate == 800e9
    assert roofs(read(tmp_path, text, scope="single-threaded")) == {"DRAM": 15e9, "FP64": 50e9}


def test_ert_gives_what_it_measured(tmp_path):
    found = read(tmp_path, ERT)
    assert (roofs(found), found.machines[0].scope) == ({"FP64": 200e9, "L1": 900.5e9, "DRAM": 40e9}, "8 threads")
    assert "private-host" not in repr(found)
    assert roofs(read(tmp_path, ERT, figures="spec")) == {"Peak": 250e9, "DRAM": 50e9}


def test_carm_offers_its_configurations(tmp_path):
    found = read(tmp_path, CARM)
    assert roofs(found) == {"L1": 900.5e9, "L2": 400e9, "DRAM": 40e9, "FP64": 200e9, "FP64 no FMA": 100e9}
    assert found.choices[0].answers["2"] == "sse, FP32, 1 thread, 2:1 loads to stores"
    assert roofs(read(tmp_path, CARM, configuration="2"))["FP32 no FMA"] == 25e9
    with pytest.raises(ReadError, match="no configuration '3'"):
        read(tmp_path, CARM, configuration="3")


def test_carm_json_takes_the_latest_and_skips_sweeps(tmp_path):
    setting = {"isa": "x86_avx2", "data_type": "f32", "num_threads": 4}
    memory = setting | {"load_store_ratio": "2:1", "cache_level": "L2", "memory_level_name": "L2"}
    text = lines(
        setting | {"operation": "fma", "performance_gops": 300},
        memory | {"bandwidth_gbps": 100},
        memory | {"bandwidth_gbps": 110},
        memory | {"bandwidth_gbps": 999, "memory_level_name": "step 7"},
        memory | {"operation": "fma", "points": [{"performance_gops": 5}]},
    )
    assert roofs(read(tmp_path, text)) == {"FP32": 300e9, "L2": 110e9}


@pytest.mark.parametrize(
    "text",
    [
        "Date,Method,Name,ISA,Precision,Threads,AI,Gflops,Bandwidth,Time\n2025-01-01,PMU,app,avx2,dp,1,0.25,2,8,3\n",
        lines(
            {
                "metadata": {"precision": "dp"},
                "points": [{"label": "app", "total_flops": 6e9, "total_bytes": 24e9, "runtime_s": 3}],
            }
        ),
    ],
)
def test_cache_aware_bytes_are_never_dram(tmp_path, text):
    point = only(read(tmp_path, text))
    assert (point.amounts, point.seconds) == ({"FP64": 6e9, "L1": 24e9}, 3)


def test_nersc_points_are_rates_on_their_own_machine(tmp_path):
    found = read(tmp_path, NERSC)
    assert roofs(found) == {"Peak": 7e12, "Peak no FMA": 3.5e12, "L2": 3e12, "HBM": 800.5e9}
    assert found.runs[0].machine_id == found.machines[0].id
    assert {name: (point.rate, point.intensity, point.seconds) for name, point in points(found).items()} == {
        "tiled, n=1": (1.5e12, {"DRAM": 2.5}, None),
        "tiled #2": (2.5e12, {"DRAM": 4}, None),
    }


def test_nersc_levels(tmp_path):
    roofs_only = NERSC.partition("AI ")[0]
    assert read(tmp_path, roofs_only).runs == ()
    by_level = points(read(tmp_path, roofs_only + "AI_L2 1 2\nAI_HBM 4 8\nFLOPS 10 20\n"))
    assert (by_level["point 2"].rate, by_level["point 2"].intensity) == (20e9, {"L2": 2, "DRAM": 8})
    one_rate_per_level = only(read(tmp_path, roofs_only + "AI_L2 1\nAI_DRAM 4\nFLOPS 10 20\n"))
    assert (one_rate_per_level.rate, one_rate_per_level.intensity) == (20e9, {"L2": 1, "DRAM": 4})


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [("2500", "", "line 7: AI and FLOPS differ"), ("3000 ", "", "line 2: memroofs and"), ("'spare'", "'spa", "line 8")],
)
def test_nersc_lists_that_do_not_pair_are_refused(tmp_path, old, new, words):
    with pytest.raises(ReadError, match=words):
        read(tmp_path, NERSC.replace(old, new))
