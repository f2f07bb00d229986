"""The exit status, text and report of every fixture and simulated machine, against tests/pinned.

After an intended change, run this file with GPUWHY_REWRITE_PINS=1 and read `git diff tests/pinned`.
"""

import json

import pytest
from desk import Desk
from fleets import SLOW_COPIES, SLOW_MEMORY, write
from harness import FIXTURES, ROOT
from pastes import NAMES
from pins import assert_pinned

RECORDINGS = sorted(f"{path.parent.name}/{path.stem}" for path in FIXTURES.glob("*/*.json"))
MACHINES = sorted(path.stem for path in (ROOT / "tests" / "machines").glob("*.json"))


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def pin(desk, name, line, machine=None, recording=None):
    result = desk.run(f"{line} --save saved.json", machine)
    assert_pinned(name, result, desk.folder / "saved.json", recording and desk.read(recording))


def record(desk, file, model, day=1, **faults):
    """Saves the check of a simulated server, as if on that day."""
    report = json.loads(desk.run("check --json", {"extends": model, **faults}).stdout)
    write(desk.folder / file, {**report, "time": f"2025-01-{day:02}T00:00:00Z"})


@pytest.mark.parametrize("name", RECORDINGS)
def test_recording(desk, name):
    file = f"fixtures/{name}.json"
    is_report = not name.startswith("traces/")
    pin(desk, name, f"explain {file}", recording=file if is_report else None)


@pytest.mark.parametrize("name", NAMES)
def test_paste(desk, name):
    pin(desk, f"pastes/{name}", f"explain fixtures/pastes/{name}.txt")


@pytest.mark.parametrize("name, file, options", [
    ("two-sockets", "topology/two-sockets.xml", ""),
    ("two-sockets-pick", "topology/two-sockets.xml", "--pick=2"),
    ("smi-topo", "pastes/smi-topo.txt", ""),
])
def test_topology(desk, name, file, options):
    pin(desk, f"topology/{name}", f"topo fixtures/{file} {options}")


@pytest.mark.parametrize("machine", MACHINES)
def test_simulated_check(desk, machine):
    pin(desk, f"simulated/{machine}", "check", {"extends": machine})


@pytest.mark.parametrize("name, machine, command", [
    ("deep", "a100-hot", "check --deep"),
    ("deep", "geforce-pair", "check --deep"),
    ("passive", "a100-power-limited", "check --passive"),
    ("passive", "a100-sliced", "check --passive"),
    ("passive", "v100-quad", "check --passive"),
    ("bench", "v100-quad", "bench peer contention ring"),
    ("bench", "one-slow-of-four", "bench together"),
    ("topo", "pcie-server", "topo"),
    ("topo", "v100-mesh", "topo --pick=4"),
    ("topo", "nvswitch-server", "topo"),
])
def test_other_simulated_commands(desk, name, machine, command):
    pin(desk, f"simulated/{machine}-{name}", command, {"extends": machine})


@pytest.mark.parametrize("name, model, faults", [
    ("healthy", "h100", [{}, {}, {}]),
    ("slow-server", "h100", [{}, {}, {"every_gpu": SLOW_MEMORY}, {}]),
    ("position", "geforce-pair", [{"gpus": {1: SLOW_COPIES}}] * 3),
    ("version", "h100",
     [{}] * 3 + [{"every_gpu": SLOW_MEMORY, "host": {"driver_version": "600.1"}}] * 3),
])
def test_simulated_fleet(desk, name, model, faults):
    for number, planted in enumerate(faults, 1):
        record(desk, f"fleet/node{number}.json", model, name=f"node{number}", random=number,
               **planted)
    pin(desk, f"simulated/fleet-{name}", "compare fleet")


def test_simulated_before_and_after(desk):
    record(desk, "before.json", "h100")
    record(desk, "after.json", "h100", day=2, every_gpu=SLOW_MEMORY,
           host={"driver_version": "600.1"})
    pin(desk, "simulated/before-and-after", "compare before.json after.json",
        recording="after.json")


def test_simulated_baseline(desk):
    record(desk, "before.json", "a100")
    pin(desk, "simulated/baseline", "check --baseline before.json",
        {"extends": "a100", "every_gpu": {"pcie_width": 8}})


@pytest.mark.parametrize("name, first, second", [
    ("two-cards", "studies/h100.json", "studies/h200.json"),
    ("two-pastes", "pastes/p2p.txt", "pastes/p2p-slow-gpu.txt"),
])
def test_comparison(desk, name, first, second):
    pin(desk, f"compare/{name}", f"compare fixtures/{first} fixtures/{second}")


def test_two_runs_of_a_program(desk):
    before, after = "fixtures/run/train.json", "fixtures/run/train_starved.json"
    pin(desk, "compare/two-runs", f"compare {before} {after}", recording=after)


@pytest.mark.parametrize("files", [
    "pastes/smi-q-narrow.txt pastes/bandwidth-test.txt",
    "pastes/smi-topo.txt pastes/p2p-slow-gpu.txt pastes/nccl.txt",
    "pastes/smi-table.txt pastes/lspci.txt pastes/kernel-log.txt",
    "h100/undisturbed.json pastes/kernel-log.txt",
    "h100/undisturbed.json h100/computing.json",
])
def test_several_inputs(desk, files):
    paths = " ".join(f"fixtures/{file}" for file in files.split())
    name = "+".join((FIXTURES / file).stem for file in files.split())
    pin(desk, f"several/{name}", f"explain {paths}")
