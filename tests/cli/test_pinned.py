"""The exit status, text and report of every fixture and simulated machine, against tests/pinned.

After an intended change, run this file with GPUWHY_REWRITE_PINS=1 and read `git diff tests/pinned`.
"""

import json
import subprocess

import pytest
from fleets import SLOW_COPIES, SLOW_MEMORY, write
from harness import FIXTURES, GPUWHY, ROOT, environment
from pastes import NAMES
from pins import assert_pinned
from simulated import SIMULATOR

RECORDINGS = sorted(f"{path.parent.name}/{path.stem}" for path in FIXTURES.glob("*/*.json"))
MACHINES = sorted(path.stem for path in (ROOT / "tests" / "machines").glob("*.json"))


class Desk:
    """Runs commands in a folder, so that paths are relative. It leaves out the harness's schema
    validation, which takes far longer than the commands do."""

    def __init__(self, folder):
        self.folder = folder
        self.saved = folder / "saved.json"
        (folder / "fixtures").symlink_to(FIXTURES)

    def run(self, *arguments, machine=None):
        self.saved.unlink(missing_ok=True)
        return subprocess.run(
            [SIMULATOR if machine else GPUWHY, *arguments, "--save", self.saved.name],
            env=environment(GPUWHY_MACHINE=machine or "", COLUMNS=80), cwd=self.folder,
            stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8",
        )

    def machine(self, model, **faults):
        return write(self.folder / "machine.json", {"extends": model, **faults})

    def record(self, file, model, day=1, **faults):
        """Saves the check of a simulated server, as if on that day."""
        self.run("check", machine=self.machine(model, **faults))
        report = {**json.loads(self.saved.read_text()), "time": f"2025-01-{day:02}T00:00:00Z"}
        write(self.folder / file, report)
        return file

    def pin(self, name, *arguments, machine=None, recording=None):
        result = self.run(*arguments, machine=machine)
        recorded = (self.folder / recording).read_text() if recording else None
        assert_pinned(name, result, self.saved, recorded)


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.mark.parametrize("name", RECORDINGS)
def test_recording(desk, name):
    desk.pin(name, "explain", f"fixtures/{name}.json", recording=f"fixtures/{name}.json")


@pytest.mark.parametrize("name", NAMES)
def test_paste(desk, name):
    desk.pin(f"pastes/{name}", "explain", f"fixtures/pastes/{name}.txt")


@pytest.mark.parametrize("name, file, options", [
    ("two-sockets", "topology/two-sockets.xml", []),
    ("two-sockets-pick", "topology/two-sockets.xml", ["--pick=2"]),
    ("smi-topo", "pastes/smi-topo.txt", []),
])
def test_topology(desk, name, file, options):
    desk.pin(f"topology/{name}", "topo", f"fixtures/{file}", *options)


@pytest.mark.parametrize("machine", MACHINES)
def test_simulated_check(desk, machine):
    desk.pin(f"simulated/{machine}", "check", machine=machine)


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
    desk.pin(f"simulated/{machine}-{name}", *command.split(), machine=machine)


@pytest.mark.parametrize("name, model, faults", [
    ("healthy", "h100", [{}, {}, {}]),
    ("slow-server", "h100", [{}, {}, {"every_gpu": SLOW_MEMORY}, {}]),
    ("position", "geforce-pair", [{"gpus": {1: SLOW_COPIES}}] * 3),
    ("version", "h100",
     [{}] * 3 + [{"every_gpu": SLOW_MEMORY, "host": {"driver_version": "600.1"}}] * 3),
])
def test_simulated_fleet(desk, name, model, faults):
    for number, planted in enumerate(faults, 1):
        desk.record(f"fleet/node{number}.json", model, name=f"node{number}", random=number,
                    **planted)
    desk.pin(f"simulated/fleet-{name}", "compare", "fleet")


def test_simulated_before_and_after(desk):
    before = desk.record("before.json", "h100")
    after = desk.record("after.json", "h100", day=2, every_gpu=SLOW_MEMORY,
                        host={"driver_version": "600.1"})
    desk.pin("simulated/before-and-after", "compare", before, after, recording=after)


def test_simulated_baseline(desk):
    desk.pin("simulated/baseline", "check", "--baseline", desk.record("before.json", "a100"),
             machine=desk.machine("a100", every_gpu={"pcie_width": 8}))


@pytest.mark.parametrize("name, first, second", [
    ("two-cards", "studies/h100.json", "studies/h200.json"),
    ("two-pastes", "pastes/p2p.txt", "pastes/p2p-slow-gpu.txt"),
])
def test_comparison(desk, name, first, second):
    desk.pin(f"compare/{name}", "compare", f"fixtures/{first}", f"fixtures/{second}")


def test_two_runs_of_a_program(desk):
    before, after = "fixtures/run/train.json", "fixtures/run/train_starved.json"
    desk.pin("compare/two-runs", "compare", before, after, recording=after)


@pytest.mark.parametrize("files", [
    "pastes/smi-q-narrow.txt pastes/bandwidth-test.txt",
    "pastes/smi-topo.txt pastes/p2p-slow-gpu.txt pastes/nccl.txt",
    "pastes/smi-table.txt pastes/lspci.txt pastes/kernel-log.txt",
    "h100/undisturbed.json pastes/kernel-log.txt",
    "h100/undisturbed.json h100/computing.json",
])
def test_several_inputs(desk, files):
    paths = [f"fixtures/{file}" for file in files.split()]
    name = "+".join((FIXTURES / file).stem for file in files.split())
    desk.pin(f"several/{name}", "explain", *paths)
