"""NVML's throttle counters and thermal margin, through the stand-in."""

import pytest
from harness import finding
from machine import Machine

SECOND = 10**9


def slowdowns(first_field, *seconds):
    return {str(first_field + i): each * SECOND for i, each in enumerate(seconds)}


def passive(folder, **gpu):
    report = Machine(folder, [gpu]).report("--passive")
    return report, report["devices"][0]["facts"]


@pytest.mark.parametrize("counters_at, settings_at", [(251, 269), (269, 251)])
def test_the_counters_are_found_in_either_place(tmp_path, counters_at, settings_at):
    counters = {"74": 165_687_000, "76": 0, **slowdowns(counters_at, 900, 2, 70)}
    report, facts = passive(tmp_path, counters=counters, settings=slowdowns(settings_at, 1, 1, 1))
    assert facts["throttle_seconds"] == pytest.approx({
        "power_cap": 0.165687, "sync_boost": 0, "sw_thermal": 900, "hw_thermal": 2,
        "power_brake": 70})
    assert finding(report, "thermal-slowdown")["severity"] == "note"
    assert finding(report, "power-brake")["severity"] == "note"


def test_counters_that_cannot_be_told_apart_are_left_out(tmp_path):
    both = {"74": SECOND, **slowdowns(251, 900, 900, 900), **slowdowns(269, 0, 0, 0)}
    assert passive(tmp_path, counters=both)[1]["throttle_seconds"] == {"power_cap": 1}


def test_days_at_the_power_cap_are_no_finding(tmp_path):
    (tmp_path / "fresh").mkdir()
    counters = {"74": 500_000 * SECOND, **slowdowns(269, 1, 0, 0)}
    report, facts = passive(tmp_path, counters=counters, margin=55)
    assert (facts["throttle_seconds"]["power_cap"], facts["thermal_margin_c"]) == (500_000, 55)
    assert report["findings"] == passive(tmp_path / "fresh")[0]["findings"]


def test_the_margin_can_be_negative(tmp_path):
    assert passive(tmp_path, margin=-3)[1]["thermal_margin_c"] == -3


def test_a_card_without_them_gives_the_reason(tmp_path):
    facts = passive(tmp_path)[1]
    for name in ("throttle_seconds", "thermal_margin_c"):
        assert name not in facts and facts["unknown"][name]


def test_the_margin_is_read_once_for_each_card(tmp_path):
    machine = Machine(tmp_path, [{}, {}])
    machine.run()
    assert [gpu for gpu, _ in machine.calls("nvmlDeviceGetMarginTemperature")] == [0, 1]
