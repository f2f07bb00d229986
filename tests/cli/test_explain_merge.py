"""Several inputs of one machine: their order decides nothing, and each datum keeps its origin."""

import itertools
import json

import pytest
from harness import ROOT, alarms, gpuwhy, measurements, report_of
from pastes import PASTES, facts
from simulated import simulated_report

MORNING, NOON, EVENING = (f"2026-03-01T{hour:02}:00:00Z" for hour in (8, 12, 18))
XID = "[ 812.4] NVRM: Xid (PCI:0000:18:00): 79, pid=0, GPU has fallen off the bus.\n"
PASTED_LOG = {"kind": "paste", "tool": "kernel log"}


def live(time):
    return {"kind": "live", "time": time}


@pytest.fixture(name="save")
def saver(tmp_path):
    """Writes a report or a paste to a new file, and gives its path."""
    numbers = itertools.count()

    def save(content):
        path = tmp_path / f"input-{next(numbers)}"
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    return save


def taken(time, *arguments, **faults):
    return {**simulated_report("a100", *(arguments or ["check"]), **faults), "time": time}


def narrow(time, *arguments):
    return taken(time, *arguments, gpus={0: {"pcie_width": 4}})


def watched(time):
    report = json.loads((ROOT / "tests/released/format-1/reports/run.json").read_text())
    card = taken(time, "check", "--passive")["devices"][0]
    report["devices"][0].update({key: card[key] for key in ("name", "uuid", "bus_id")})
    return {**report, "time": time}


def in_every_order(*paths):
    """The one report that all orders give, but for the list of what was read."""
    reports = [report_of("explain", *order) for order in itertools.permutations(paths)]
    for report in reports:
        report["sources"].sort(key=json.dumps)
        report["insights"].sort(key=json.dumps)
        if report["command"] == "explain":
            report["time"] = NOON
    assert all(report == reports[0] for report in reports)
    return reports[0]


def test_check_and_bench_make_a_check(save):
    report = in_every_order(save(taken(MORNING)), save(taken(NOON, "bench", "copies")))
    assert (report["command"], report["time"]) == ("check", NOON)
    [read] = measurements(report, "memory.read")
    assert read["origin"] == live(MORNING) and "params" not in read
    newer, older = measurements(report, "host.both")
    assert "origin" not in newer and "params" not in newer
    assert (older["origin"], older["params"]) == (live(MORNING), {"run": 2})


@pytest.mark.parametrize(("broken_at", "width"), [(MORNING, 16), (EVENING, 4)])
def test_the_newer_of_two_checks_stands(save, broken_at, width):
    report = in_every_order(save(taken(NOON)), save(narrow(broken_at)))
    assert facts(report)["pcie_width"] == width
    assert ("pcie-width" in alarms(report)) == (width == 4)
    assert (report["verdict"] == "healthy") == (width == 16)
    assert report["host"]["facts"]["allowed_nodes"] == taken(NOON)["host"]["facts"]["allowed_nodes"]


@pytest.mark.parametrize("broken_at", [MORNING, EVENING])
def test_the_newer_traffic_between_gpus_stands(save, broken_at):
    sound = {**simulated_report("v100-quad", "check"), "time": NOON}
    slow = simulated_report("v100-quad", "check", links={"0-1": {"scale": 0.3}})
    report = in_every_order(save(sound), save({**slow, "time": broken_at}))
    assert "slow-peer-path" in alarms(slow)
    assert alarms(report) == (alarms(slow) if broken_at == EVENING else set())


def test_reports_of_the_same_second_go_by_their_content(save):
    report = in_every_order(save(taken(NOON)), save(narrow(NOON)))
    assert len(measurements(report, "host.both")) == 2


@pytest.mark.parametrize("passive_at", [MORNING, EVENING])
def test_an_idle_reading_does_not_replace_one_under_load(save, passive_at):
    measured = taken(NOON)
    report = in_every_order(save(measured), save(taken(passive_at, "check", "--passive")))
    for fact in ("sm_mhz", "pcie_gen", "throttle", "state_under_load"):
        assert facts(report)[fact] == facts(measured)[fact]
    assert "passive" not in report["host"]["facts"]
    assert report["answer"] == measured["answer"]


def test_a_newer_idle_reading_counts_if_it_shows_trouble(save):
    report = in_every_order(save(taken(NOON)), save(narrow(EVENING, "check", "--passive")))
    assert facts(report)["pcie_width"] == 4 and "pcie_under_load" not in facts(report)


def test_a_fault_stays_until_a_newer_reading_takes_it_back(save):
    faulty, silent = taken(MORNING), taken(NOON)
    facts(faulty)["pcie_replays_in_copy"] = 5000
    facts(silent).pop("pcie_replays_in_copy", None)
    assert "pcie-errors" in alarms(in_every_order(save(faulty), save(silent)))
    facts(silent)["pcie_replays_in_copy"] = 0
    assert not alarms(in_every_order(save(faulty), save(silent)))


def test_a_taking_without_a_value_replaces_none(save):
    slow, empty = taken(MORNING), taken(NOON)
    for name in ("memory.read", "memory.write", "memory.copy", "memory.triad"):
        measurements(slow, name)[0]["value"] *= 0.4
        del measurements(empty, name)[0]["value"]
    assert "slow-memory" in alarms(in_every_order(save(slow), save(empty)))


@pytest.mark.parametrize(("column", "value"), [
    ("ecc.errors.uncorrected.volatile.total", "5"),
    ("clocks_throttle_reasons.hw_power_brake_slowdown", "Active"),
])
def test_a_pasted_fault_outlasts_every_merge(save, column, value):
    check = taken(NOON)
    query = f"pci.bus_id, {column}\n{check['devices'][0]['bus_id']}, {value}\n"
    merged = in_every_order(save(check), save(query))
    assert alarms(merged)
    assert alarms(in_every_order(save(merged), save(check))) == alarms(merged)


def test_merging_an_input_again_lists_its_incident_once(save):
    check = taken(MORNING)
    check["incidents"] = [{"kind": "wrong-data", "device": 0, "step": "memory", "message": "Bad."}]
    merged = in_every_order(save(check), save(taken(NOON)))
    assert in_every_order(save(merged), save(check))["incidents"] == merged["incidents"]


def test_run_and_check_keep_the_program_and_its_origin(save):
    report = in_every_order(save(watched(MORNING)), save(taken(NOON)))
    assert report["command"] == "check" and "program" in report
    assert measurements(report, "run.clock")[0]["origin"] == {"kind": "program", "time": MORNING}


def test_reports_and_pastes(save):
    logged = taken(MORNING)
    old = {"xid": 13, "bus_id": "0000:18:00.0", "message": "Graphics Exception"}
    logged["host"]["facts"]["xids"] = [old]
    again = {**logged, "time": NOON}
    report = in_every_order(save(logged), save(again), save(taken(EVENING)), save(XID))
    origins = [(xid["xid"], xid["origin"]) for xid in report["host"]["facts"]["xids"]]
    assert origins == [(13, live(NOON)), (79, PASTED_LOG)]
    runs = [(each.get("params"), each.get("origin")) for each in measurements(report, "host.both")]
    assert runs == [(None, None), ({"run": 2}, live(NOON)), ({"run": 3}, live(MORNING))]


@pytest.mark.parametrize("pattern", ["*nvbandwidth*", "*smi*", "*nccl*", "*p2p*", "lspci*"])
def test_pastes_in_any_order(pattern):
    paths = sorted(PASTES.glob(f"{pattern}.txt"))[:3]
    assert len(in_every_order(*paths)["sources"]) >= len(paths) > 1


def test_sources_are_listed_as_given(save):
    paths = [save(XID), save(XID.replace("79", "48"))]
    for order in (paths, paths[::-1]):
        sources = report_of("explain", *order)["sources"]
        assert [source["file"] for source in sources] == list(map(str, order))


def test_merging_in_two_steps_goes_by_each_datum_s_own_time(save):
    first, second, third = save(taken(MORNING)), save(narrow(NOON)), taken(EVENING, "topo")
    for fact in ("pcie_width", "pcie_gen", "vbios"):
        facts(third).pop(fact, None)
    report = in_every_order(save(report_of("explain", first, save(third))), second)
    assert facts(report)["pcie_width"] == 4
    assert facts(report)["origins"]["vbios"] == live(NOON)
    origins = [each["origin"] for each in measurements(report, "host.both")]
    assert origins == [live(NOON), live(MORNING)]


def origins_in(value, path=""):
    if isinstance(value, list):
        value = dict(enumerate(value))
    if not isinstance(value, dict):
        return {}
    if "kind" in value and "origin" in path:
        return {path: value}
    return {at: origin for key, member in value.items()
            for at, origin in origins_in(member, f"{path}/{key}").items()}


def test_provenance_survives_and_is_never_shown_as_a_fact(save, tmp_path):
    check = taken(MORNING)
    check["incidents"] = [{"kind": "reduced", "step": "copies", "message": "Little memory."}]
    query = "name, pci.bus_id, temperature.memory\n" + "{name}, {bus_id}, 71\n".format(
        **check["devices"][0])
    facts(check).pop("memory_temperature_c", None)
    merged = report_of("explain", save(check), save(taken(NOON, "topo")), save(XID), save(query))
    origins = origins_in(merged)
    assert origins["/incidents/0/origin"] == live(MORNING)
    assert origins["/host/facts/xids/0/origin"] == PASTED_LOG
    assert facts(merged)["origins"]["memory_temperature_c"] == {
        "kind": "paste", "tool": "nvidia-smi --query-gpu"}
    path = save(merged)
    for more in ([], ["--anonymize"], ["--baseline", save(check)], [save(XID)]):
        assert origins_in(report_of("explain", path, *more)) == origins
    page, metrics = tmp_path / "page.html", tmp_path / "metrics"
    text = gpuwhy("explain", path, "--html", page, "--prometheus", metrics).stdout
    assert "origins" not in (text + page.read_text() + metrics.read_text()).lower()


def test_one_source_names_no_origin(save):
    assert not origins_in(report_of("explain", save(taken(NOON))))
    assert not origins_in(report_of("explain", save(XID), *sorted(PASTES.glob("*smi*.txt"))[:1]))


def test_topo_and_compare_leave_the_origin_as_it_was(save):
    matrix = "\tGPU0\tGPU1\nGPU0\t X \tPIX\nGPU1\tPIX\t X \n"
    drawn = report_of("topo", save(matrix))
    assert drawn["origin"] == report_of("explain", save(drawn))["origin"] == {"kind": "paste"}
    change = report_of("compare", save(watched(MORNING)), save(watched(NOON)))
    # Its section shows the kind. Any other origin would have to be stored.
    assert "program" in change and change["time"] == NOON
    assert not origins_in(change) and not origins_in(report_of("explain", save(change)))
