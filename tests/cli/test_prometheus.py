"""--prometheus."""

import shutil
import subprocess
import time

import pytest
from fleets import SLOW_COPIES, fleet, server, write
from harness import ROOT, gpuwhy, measurements
from simulated import simulate

needs_promtool = pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool")


def series_of(path):
    lines = [line.rsplit(" ", 1) for line in path.read_text().splitlines() if line[0] != "#"]
    assert len(dict(lines)) == len(lines), "node_exporter refuses a repeated series"
    return {name: float(value) for name, value in lines}


def test_figures_are_in_base_units(tmp_path):
    path = tmp_path / "m.prom"
    report = server("n", "v100-quad", "--prometheus", path, gpus={1: {"pcie_width": 4}})
    series = series_of(path)
    read = measurements(report, "memory.read")[0]
    labels = f'{{figure="memory.read",gpu="{read["devices"][0]}"}}'
    measured = series["gpuwhy_bandwidth_bytes_per_second" + labels]
    assert measured == pytest.approx(read["value"] * 1e9)
    assert series["gpuwhy_bandwidth_limit_bytes_per_second" + labels] == pytest.approx(898e9, 0.01)
    assert series['gpuwhy_finding{cause="pcie-width",severity="warning",gpu="1"}'] == 1
    assert series['gpuwhy_figure{figure="sm.usable",gpu="0"}'] == 80
    assert (series["gpuwhy_check_success"], series["gpuwhy_healthy"]) == (1, 0)
    assert series["gpuwhy_check_timestamp_seconds"] == pytest.approx(time.time(), abs=600)


def test_a_failed_check_does_not_stay_green(tmp_path):
    path = tmp_path / "m.prom"
    simulate("h100", "check", "--prometheus", path)
    assert series_of(path)["gpuwhy_healthy"] == 1
    assert simulate("h100", "check", "--prometheus", path, "--devices", "9").returncode == 2
    series = series_of(path)
    assert (series["gpuwhy_check_success"], series["gpuwhy_healthy"]) == (0, 0)
    assert not any("bandwidth" in name for name in series)


def test_an_old_report_keeps_its_time(tmp_path):
    old = write(tmp_path / "old.json", {**server("n", "h100"), "time": "2001-09-09T01:46:40Z"})
    gpuwhy("explain", old, "--prometheus", tmp_path / "m.prom")
    assert series_of(tmp_path / "m.prom")["gpuwhy_check_timestamp_seconds"] == 1e9


@needs_promtool
def test_promtool_accepts_every_kind_of_file(tmp_path):
    odd = server("n", "nvswitch-server")
    odd["devices"][0]["name"] = 'a "b" \\ c\nd} 1'
    odd["measurements"] += odd["measurements"]
    folder = fleet(tmp_path / "in", 3, lambda n: {"gpus": {1: SLOW_COPIES}})
    path = tmp_path / "m.prom"
    for arguments in [("explain", write(tmp_path / "odd.json", odd)), ("compare", folder),
                      ("explain", tmp_path / "absent")]:
        gpuwhy(*arguments, "--prometheus", path)
        assert series_of(path)
        subprocess.run(["promtool", "check", "metrics"], input=path.read_bytes(), check=True)
        path.unlink()


@needs_promtool
def test_the_example_alerts_are_valid():
    subprocess.run(["promtool", "check", "rules", ROOT / "examples/operations/alerts.yml"],
                   check=True)
