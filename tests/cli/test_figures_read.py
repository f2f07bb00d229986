"""No figure is recorded in vain: a rule reads it, or an output shows it."""

import json
import re

import pytest
from harness import ROOT, finding, gpuwhy, measurements, report_of
from pastes import explain, paste

SOURCE = ROOT / "src"
ROWS = dict(re.findall(r"^FIGURE_ROW\((\w+),(.*?)\)$",
                       (SOURCE / "model/catalog/figures.def").read_text(), re.M | re.S))
READERS = "".join(path.read_text() for layer in ("model", "hardware", "diagnose", "render")
                  for path in (SOURCE / layer).rglob("*.[ch]"))
GEN4_X16 = pytest.approx(31.5, abs=0.01)


@pytest.mark.parametrize("figure", ROWS)
def test_a_figure_is_read_or_shown(figure):
    # Every curve over time gets a chart.
    shown_by_its_row = re.search(r'SHOWN_ASIDE|SHOWN_AS_BAR|\.sum_of\b|x_unit = "s"', ROWS[figure])
    assert shown_by_its_row or re.search(rf"\b{figure}\b", READERS)


def nvbandwidth(**cases):
    """The sample's two A100s, which copy 25 GB/s in and 26 out, with further test cases."""
    text = paste("nvbandwidth")
    more = ""
    for name, rates in cases.items():
        title = ("memory latency SM CPU(row) <-> GPU(column) (ns)" if "latency" in name
                 else "memcpy CE CPU(row) <-> GPU(column) bandwidth (GB/s)")
        more += (f"Running {name}.\n{title}\n           0         1\n"
                 f" 0{rates[0]:10.2f}{rates[1]:10.2f}\n\nSUM {name} {sum(rates):.2f}\n\n")
    return text.replace("Running device_local_copy", more + "Running device_local_copy")


EVERY_CASE = nvbandwidth(
    host_to_device_bidirectional_memcpy_ce=(20.5, 20.5),
    device_to_host_bidirectional_memcpy_ce=(22, 22),
    all_to_host_memcpy_ce=(25.5, 25.5),
    host_device_latency_sm=(780, 780),
)


def values(report, name):
    return [(each["value"], each.get("limit")) for each in measurements(report, name)]


def as_first_released(report):
    """That release derived no figure of gpuwhy's own from nvbandwidth's."""
    kept = [each for each in report["measurements"]
            if each["id"] not in ("host.both", "latency.host")]
    return {**report, "measurements": kept}


@pytest.mark.parametrize("saved", [None, as_first_released, dict])
def test_nvbandwidth_s_host_figures_are_shown_and_have_limits(saved):
    text = json.dumps(saved(explain(EVERY_CASE))) if saved else EVERY_CASE
    report = explain(text)
    assert values(report, "host.duplex.to_device") == 2 * [(20.5, GEN4_X16)]
    assert values(report, "host.duplex.from_device") == 2 * [(22, GEN4_X16)]
    assert values(report, "host.from_device.together") == 2 * [(25.5, GEN4_X16)]
    assert values(report, "host.both") == 2 * [(42.5, pytest.approx(63.0, abs=0.02))]
    assert values(report, "host.latency") == values(report, "latency.host") == 2 * [(780, None)]
    shown = gpuwhy("explain", "-", stdin=text).stdout
    for figure in ("20.5 GB/s", "22.0 GB/s", "25.5 GB/s", "42.5 GB/s", "780 ns"):
        assert figure in shown
    assert "shared-uplink" in [entry["cause"] for entry in report["ruled_out"]]


def test_one_direction_alone_is_not_both_ways():
    report = explain(nvbandwidth(host_to_device_bidirectional_memcpy_ce=(20.5, 20.5)))
    assert measurements(report, "host.duplex.to_device") and not measurements(report, "host.both")


def test_copies_to_the_host_that_halve_together_show_a_shared_uplink():
    found = finding(explain(nvbandwidth(all_to_host_memcpy_ce=(13, 13.2))), "shared-uplink")
    assert found["devices"] == [0, 1]
    assert found["evidence"][0] == (
        "GPU 0 copies to the host at 26.1 GB/s alone, and at 13.0 when all do.")


def test_a_sum_is_held_against_the_sum_of_the_limits():
    text = paste("bandwidth-test").split("\n", 1)[1].replace("1 Device(s)", "2 Device(s)")
    named = text.replace(" Quick", " Device 1: NVIDIA A100-PCIE-40GB\n Quick")
    [(value, limit)] = values(explain(named), "host.to_device.sum")
    assert limit == pytest.approx(63.0, abs=0.02)
    shown = " ".join(gpuwhy("explain", "-", stdin=named).stdout.split())
    assert f"add up to {value:.1f} GB/s, {100 * value / limit:.0f}% of their limits" in shown
    assert values(report_of("explain", "-", stdin=text), "host.to_device.sum") == [(value, None)]
