"""What simulated workers may report, and what is kept when one fails midway."""

import pytest

from simulated import simulate, simulated_report


@pytest.mark.parametrize("planted, reason", [
    ({"every_gpu": {"facts": {"temperature": 90}}}, 'no fact "temperature"'),
    ({"every_gpu": {"facts": {"temperature": None}}}, 'no fact "temperature"'),
    ({"every_gpu": {"facts": {"fan_unreadable": True}}}, 'no live source records "fan_unreadable"'),
    ({"every_gpu": {"facts": {"temperature_c": "90"}}}, '"temperature_c" has the wrong type'),
    ({"host": {"battery": True}}, 'no fact "battery"'),
    ({"host": {"cpu_quota": True}}, '"cpu_quota" has the wrong type'),
])
def test_a_fact_that_no_live_source_records_is_refused(planted, reason):
    result = simulate("a100", "check", **planted)
    assert result.returncode == 2
    assert reason in " ".join(result.stderr.split())


def figures(report):
    return {measurement["id"]: measurement for measurement in report["measurements"]}


def incidents(report):
    return [(incident["kind"], incident["step"]) for incident in report["incidents"]]


@pytest.mark.parametrize("how", ["hang", "crash"])
def test_the_figures_before_a_failure_are_kept(how):
    report = simulated_report("a100", "check", every_gpu={"fail": {"memory.copy": how}})
    assert [name for name in figures(report) if name.startswith("memory.")] == [
        "memory.read", "memory.write"]
    assert incidents(report) == [(how, "bandwidth")]


def test_a_hang_under_load_keeps_the_start_of_the_curve():
    report = simulated_report("a100", "check", "--deep=20",
                              every_gpu={"fail": {"sustained.clock": "hang"}})
    assert figures(report)["sustained.clock"]["points"][-1][0] == 10
    assert ("hang", "sustained") in incidents(report)


def test_timeout_keeps_the_start_of_the_curve_and_blames_nothing():
    report = simulated_report("a100", "bench", "sustained", "--timeout", 5)
    assert 4 < figures(report)["sustained.clock"]["points"][-1][0] < 5
    assert incidents(report) == [("out-of-time", "sustained")]
