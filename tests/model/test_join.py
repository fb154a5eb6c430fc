import numpy as np
import pytest

from roofdesk.errors import RoofdeskError
from roofdesk.model import gaps
from roofdesk.model.join import WHOLE_PROGRAM, join_runs
from roofdesk.model.launches import launches_from_rows
from roofdesk.model.points import place
from roofdesk.model.runs import Entry, Provenance, Run, new_kernel

KERNELS = {}


def key(name, **qualifiers):
    kernel = new_kernel(name, qualifiers)
    KERNELS[kernel.id] = kernel
    return kernel.id


def part(*rows, name="part", entries=None, machine_id="", **provenance):
    launches = launches_from_rows([key(kernel) for kernel, _ in rows], [row for _, row in rows])
    typed = {key(kernel): entry for kernel, entry in (entries or {}).items()}
    return Run(name, machine_id, launches, typed, Provenance(**provenance))


def joined(*parts):
    return join_runs(parts, KERNELS)


def point(run, name):
    return place(run, None).point(key(name))


def test_passes_are_joined_not_summed_and_time_comes_with_the_flops():
    traffic = part(("a", {"DRAM": 8.0, "seconds": 3.0}), name="first")
    work = part(("a", {"FP64": 2.0, "DRAM": 9.0, "seconds": 1.0}), machine_id="m")
    run = joined(traffic, work)
    assert (run.id, run.name, run.machine_id) == (traffic.id, "first", "m")
    assert (point(run, "a").amounts, point(run, "a").seconds) == ({"FP64": 2.0, "DRAM": 8.0}, 1.0)


def test_launches_pair_by_occurrence():
    work = part(("a", {"FP32": 1.0}), ("b", {"FP32": 5.0}), ("a", {"FP32": 2.0}))
    times = part(("b", {"seconds": 0.5}), ("a", {"seconds": 0.1}), ("a", {"seconds": 0.2}))
    run = joined(work, times)
    assert run.launches.seconds.tolist() == [0.1, 0.5, 0.2]
    assert run.provenance.notices == ()


def test_unequal_counts_use_means_and_say_so():
    work = part(("a", {"FP32": 1.0}), ("a", {"FP32": 3.0}))
    times = part(*[("a", {"seconds": seconds}) for seconds in (1.0, 2.0, 6.0)])
    run = joined(work, times)
    assert run.launches.seconds.tolist() == [3.0, 3.0]
    assert "means per launch" in run.provenance.notices[0]


def test_a_measured_time_replaces_an_estimate():
    metrics = part(
        ("a", {"FP64": 4.0, "seconds": 9.0, "calls": 2}),
        notices=(f"{gaps.ESTIMATED_TIME} from throughput.",),
        formulas={"seconds": "estimate", "FP64": "flop_count_dp"},
    )
    trace = part(("a", {"seconds": 1.0}), ("a", {"seconds": 2.0}), formulas={"seconds": "Duration"})
    run = joined(metrics, trace)
    assert (point(run, "a").seconds, point(run, "a").launches) == (3.0, 2)
    assert run.provenance.notices == ()
    assert run.provenance.formulas == {"seconds": "Duration", "FP64": "flop_count_dp"}


def test_only_answered_notices_are_withdrawn():
    work = part(("a", {"FP64": 1.0}), notices=(f"{gaps.NO_BYTES}: x", f"{gaps.NO_TIME}: y"), files=("a.csv",))
    traffic = part(("a", {"L3": 1.0}), notices=(f"{gaps.NO_WORK}: z", gaps.no_counts_of("DRAM")), files=("b.csv",))
    provenance = joined(work, traffic).provenance
    assert provenance.notices == (f"{gaps.NO_TIME}: y", "No DRAM byte counts")
    assert provenance.files == ("a.csv", "b.csv")


def test_a_notice_about_several_gaps_keeps_those_that_remain():
    work = part(("a", {"FP64": 1.0}), notices=(gaps.no_counts_of("L1", "L2") + ": x", gaps.no_counts_of("FP16 Tensor")))
    assert joined(work, part(("a", {"L2": 1.0, "FP16 Tensor": 1.0}))).provenance.notices == ("No L1 byte counts: x",)


def test_unmatched_kernels_are_kept_and_reported():
    run = joined(part(("a", {"FP64": 1.0})), part(("a", {"L2": 2.0}), ("b", {"L2": 3.0}), name="cache"))
    assert point(run, "b").amounts == {"L2": 3.0}
    assert run.provenance.notices == ("Only in cache, so not joined: b.",)


def test_nothing_in_common_is_an_error():
    with pytest.raises(RoofdeskError, match="one has a; two has b"):
        joined(part(("a", {"FP64": 1.0}), name="one"), part(("b", {"L2": 1.0}), name="two"))


def test_an_unnamed_kernel_joins_a_lone_named_one():
    run = joined(part((WHOLE_PROGRAM, {"FP64": 1.0})), part(entries={"solver": Entry("counted", seconds=2.0)}))
    assert run.kernel_ids == (key("solver"),)
    assert point(run, "solver").rate == 0.5


def test_a_whole_program_covers_every_launch_of_its_kernel():
    solver = part(("solver", {"FP64": 1.0}), ("solver", {"FP64": 1.0}))
    assert point(joined(solver, part((WHOLE_PROGRAM, {"DRAM": 8.0}))), "solver").amounts == {"FP64": 2.0, "DRAM": 8.0}


def test_symbol_suffixes_do_not_matter():
    run = joined(part(("a() [clone .kd]", {"FP64": 1.0})), part(("a()", {"L2": 2.0})))
    assert point(run, "a() [clone .kd]").intensity == {"L2": 0.5}


def test_repeated_names_match_by_their_qualifiers():
    one, two = key("a", n="1"), key("a", n="2")
    work = Run("w", entries={one: Entry("counted", {"FP64": 1.0}), two: Entry("counted", {"FP64": 2.0})})
    times = Run("t", entries={two: Entry("counted", seconds=20.0), one: Entry("counted", seconds=10.0)})
    assert joined(work, times).entries[two] == Entry("counted", {"FP64": 2.0}, 20.0)


@pytest.mark.parametrize(("first", "second"), [("unspecified", "FP64"), ("FP64", "unspecified")])
def test_the_same_work_under_two_names_counts_once(first, second):
    assert point(joined(part(("a", {first: 4.0})), part(("a", {second: 4.0}))), "a").amounts == {first: 4.0}


def test_one_counter_read_as_two_precisions_counts_once():
    double = part(("a", {"FP64": 4.0}), formulas={"FP64": "ALL_FLOPS"})
    assert point(joined(double, part(("a", {"FP32": 4.0}), formulas={"FP32": "ALL_FLOPS"})), "a").amounts == {"FP64": 4}
    assert len(point(joined(double, part(("a", {"FP32": 4.0}), formulas={"FP32": "SP"})), "a").amounts) == 2


def test_rates_join_rates():
    work = part(entries={"a": Entry("rated", rates={"FP64": 6.0})})
    traffic = part(entries={"a": Entry("rated", rates={"DRAM": 3.0})})
    found = point(joined(work, traffic), "a")
    assert (found.kind, found.seconds, found.intensity) == ("rated", None, {"DRAM": 2.0})


def test_rates_and_a_time_make_counts():
    rated = part(entries={"a": Entry("rated", rates={"FP64": 6.0}, intensity={"DRAM": 2.0})})
    found = point(joined(rated, part(("a", {"seconds": 2.0}))), "a")
    assert (found.amounts, found.seconds) == ({"FP64": 12.0, "DRAM": 6.0}, 2.0)


def test_a_rate_gives_counts_their_time():
    counts = part(("a", {"FP64": 12.0, "DRAM": 4.0}))
    found = point(joined(counts, part(entries={"a": Entry("rated", rates={"unspecified": 6.0})})), "a")
    assert (found.amounts, found.seconds) == ({"FP64": 12.0, "DRAM": 4.0}, 2.0)


def test_a_typed_time_survives():
    work = part(("a", {"FP64": 1.0}), entries={"a": Entry("counted", seconds=4.0)})
    found = point(joined(work, part(("a", {"DRAM": 2.0, "seconds": 9.0}))), "a")
    assert (found.seconds, found.intensity) == (4.0, {"DRAM": 0.5})


def test_a_missing_value_stays_unknown():
    work = part(("a", {"FP64": 1.0}), ("a", {"FP64": 2.0}))
    run = joined(work, part(("a", {"L2": 5.0}), ("a", {"L2": None})))
    assert np.isnan(run.launches.amounts["L2"]).tolist() == [False, True]
