"""gpuwhy watch: real processes beside the stand-in for NVML, and made-up looks for the rules."""

import contextlib
import gzip
import json
import os
import signal
import subprocess
import sys

import pytest
import test_run_trace
from harness import FIXTURES, GPUWHY, alarms, environment, finding, gpuwhy, report_of
from machine import Machine

JOB = """import gc, mmap, sys, time
sys.path.insert(0, sys.path[0] + "/site-packages/torch/nn")
from layers import net
with open(sys.argv[1], "rb") as device:
    context = mmap.mmap(device.fileno(), 0, prot=mmap.PROT_READ)
index = [[row] for row in range(200_000)]
print(flush=True)
while sys.argv[2] == "collects":
    gc.collect()
while sys.argv[2] == "infers":
    net().item()
time.sleep(600)
"""
LAYERS = """def net():
    while True:
        pass
"""


@contextlib.contextmanager
def job(folder, does="collects", **variables):
    """It maps a file of the driver's name, as a process with a CUDA context does."""
    (folder / "dev").mkdir(exist_ok=True)
    (folder / "dev" / "nvidia-uvm").write_text("x")
    (folder / "secret.py").write_text(JOB)
    (folder / "site-packages/torch/nn").mkdir(parents=True, exist_ok=True)
    (folder / "site-packages/torch/nn/layers.py").write_text(LAYERS)
    with subprocess.Popen(
        [sys.executable, folder / "secret.py", folder / "dev" / "nvidia-uvm", does],
        stdout=subprocess.PIPE,
        env=environment(**variables),
    ) as process:
        try:
            process.stdout.readline()
            yield process
        finally:
            process.kill()


def states(report):
    return [
        each["details"]["state"] for each in report["insights"] if each["topic"] == "watched-job"
    ]


def watch(machine, *arguments):
    return machine.report("watch", "--for", "0.6", *arguments)


def test_a_running_job_gets_its_cause_and_line_and_no_context(tmp_path):
    with job(tmp_path) as process:
        machine = Machine(tmp_path, [{}, {"processes": [process.pid], "utilization": 20}])
        report = watch(machine)
        first = report["findings"][0]
        assert (states(report), first["cause"], first["devices"]) == (
            ["starved"],
            "garbage-collection",
            [1],
        )
        assert first["where"][0]["source"] == "gc.collect()"
        assert report_of("explain", "-", stdin=json.dumps(report))["answer"] == report["answer"]
        assert [device["index"] for device in watch(machine, os.getpid())["devices"]] == [1]
        page = tmp_path / "page.html"
        hidden = machine.run("watch", "--for", "0.6", "--anonymize", "--json", "--html", page)
        assert hidden.returncode == 1 and "secret" not in hidden.stdout + page.read_text()
        assert "starved" in page.read_text() and process.poll() is None
    assert not machine.calls("cuCtxCreate_v2") and not machine.calls("cuDevicePrimaryCtxRetain")


def test_time_in_the_layers_is_no_wait_though_its_line_ends_in_one(tmp_path):
    with job(tmp_path, "infers") as process:
        report = watch(Machine(tmp_path, [{"processes": [process.pid], "utilization": 20}]))
    first = report["findings"][0]
    assert (first["cause"], first["where"][0]["source"]) == ("launch-bound", "net().item()")


def test_a_sleeping_job_only_holds_memory(tmp_path):
    with job(tmp_path, "sleeps") as process:
        report = watch(Machine(tmp_path, [{"processes": [process.pid], "used_mib": 9000}]))
    assert (states(report), report["verdict"]) == (["idle"], "healthy")
    assert finding(report, "idle-memory")["where"][0]["source"] == "time.sleep(600)"


@pytest.mark.parametrize("port, jobs", [(29500, 1), (29501, 2)])
def test_ranks_of_one_launch_are_one_job(tmp_path, port, jobs):
    launch = {"WORLD_SIZE": 2, "MASTER_ADDR": "localhost"}
    with job(tmp_path, "sleeps", RANK=0, MASTER_PORT=29500, **launch) as first, \
            job(tmp_path, "sleeps", RANK=1, MASTER_PORT=port, **launch) as second:
        report = watch(Machine(tmp_path, [{"processes": [first.pid, second.pid]}]))
    assert len(states(report)) == jobs
    assert ("shared-gpu" in {each["cause"] for each in report["findings"]}) == (jobs == 2)


def test_a_pid_that_gives_no_job_gets_a_sentence(tmp_path):
    with subprocess.Popen(["true"]) as gone:
        pass
    result = Machine(tmp_path, [{}]).run("watch", "--brief", gone.pid, os.getpid())
    assert result.returncode == 3
    assert f"Process {gone.pid} is not running. Process {os.getpid()} uses no GPU" in result.stdout


@pytest.mark.parametrize(
    "arguments", [["python"], ["-5"], ["0"], ["--for", "0"], ["--for", "soon"]]
)
def test_bad_usage(arguments):
    assert gpuwhy("watch", *arguments).returncode == 2


@pytest.mark.parametrize("gpu, expected", [({"utilization": 100}, {"phantom-load"}), ({}, set())])
def test_load_without_a_program(tmp_path, gpu, expected):
    report = watch(Machine(tmp_path, [gpu]))
    assert alarms(report) == expected and ("No job" in report["answer"]) == (not expected)


def test_follow_prints_changes_and_keeps_the_metrics_current(tmp_path):
    metrics = tmp_path / "gpu.prom"
    with job(tmp_path) as process:
        machine = Machine(tmp_path, [{"processes": [process.pid], "utilization": 20}])
        with subprocess.Popen(
            [GPUWHY, "watch", "--follow", "--for", "0.5", "--prometheus", metrics],
            env=environment(**machine.env),
            stdout=subprocess.PIPE,
            text=True,
        ) as watcher:
            assert "[garbage-collection]" in watcher.stdout.readline()
            written = set()
            test_run_trace.wait_until(
                lambda: written.add(metrics.stat().st_mtime_ns) or len(written) == 3
            )
            assert 'cause="garbage-collection"' in metrics.read_text()
            watcher.send_signal(signal.SIGINT)
            assert watcher.stdout.read() == ""
    assert watcher.returncode == -signal.SIGINT and "gpuwhy_healthy 0" in metrics.read_text()


def test_follow_ends_with_its_process(tmp_path):
    with subprocess.Popen(["sleep", "1"]) as process:
        result = Machine(tmp_path, [{}]).run("watch", "--follow", "--for", "0.5", process.pid)
    assert ["uses no GPU" in line for line in result.stdout.splitlines()] == [True, False]


@pytest.mark.parametrize("uid, own", [(os.geteuid(), True), (os.geteuid() + 1, False)])
def test_check_points_to_watch_for_ones_own_process(tmp_path, uid, own):
    machine = Machine(tmp_path, [{"processes": [668], "utilization": 99, "used_mib": 40_900}])
    machine.write("proc/668/status", f"Uid:\t{uid}")
    assert ("gpuwhy watch" in finding(machine.report(), "shared-gpu")["fix"]) == own


def recorded(name):
    return json.loads(gzip.decompress((FIXTURES / "ranks" / f"{name}.json.gz").read_bytes()))


def judged(report):
    return report_of("explain", "-", stdin=json.dumps(report))


@pytest.mark.parametrize("ranks", [2, 4])
def test_a_recorded_hang(ranks):
    report = judged(recorded(f"hang-{ranks}-watched"))
    assert (states(report), alarms(report)) == (["hung"], {"straggler", "collective-hang"})
    assert report["findings"][0]["ranks"] == [ranks - 1]


def spot(activity, share, source="work()", running=1):
    return {"place": {"file": "a.py", "line": len(source), "source": source}, "activity": activity,
            "seconds": 5 * share, "running": running, "sleeping": 1 - running, "on_disk": 0,
            "backward": "backward(" in source, "waits": activity == "waiting" or "." in source}


def looked(use, spots=(), card=(), **members):
    """The recorded look, with one process that does something else."""
    report = recorded("hang-2-watched")
    report["devices"][0]["facts"].update({"power_w": 500, **dict(card)})
    report["watch"]["jobs"][0].update(
        seconds=5, ranks=[{"pid": 7, "device": 0, "standing": list(spots)}], **members,
        gpus=[{"device": 0, "readings": 20, "utilization_percent": 100, "cpus_used": 1, **use}])
    return judged(report)


def active(sm, tensor, memory, fp32=0.02):
    return {
        "sm_activity": sm,
        "tensor_activity": tensor,
        "memory_activity": memory,
        "fp32_activity": fp32,
    }


def backward(share):
    return spot("other", share, "loss.backward()", 0)


MODEL, BACKWARD = spot("model", 0.9), backward(0.1)
HALF = {"utilization_percent": 50}


@pytest.mark.parametrize("use, spots, state, cause", [
    (active(0.9, 0.5, 0.4), [MODEL], "well-used", None),
    (active(0.9, 0.1, 0.6), [MODEL], "wasteful", "inefficient-kernels"),
    (active(0.9, 0.0, 0.6), [spot("other", 1)], "well-used", None),
    (active(0.9, 0.0, 0.2, fp32=0.6), [MODEL], "wasteful", "tensor-cores-unused"),
    (active(0.9, 0.0, 0.2, fp32=0.6), [spot("other", 1)], "well-used", None),
    ({}, [MODEL], "busy", None),
    (HALF, [spot("dataloader", 0.6), BACKWARD], "starved", "data-loading"),
    (active(0.9, 0.5, 0.4), [spot("dataloader", 0.6), BACKWARD], "well-used", None),
    (active(0.9, 0.5, 0.4), [spot("releasing", 0.6), BACKWARD], "well-used", "allocator-churn"),
    (HALF, [spot("other", 0.8, "x.item()"), spot("model", 0.2)], "starved", "host-sync"),
    (HALF, [spot("other", 0.5, "x.item()"), spot("other", 0.5)], "starved", "host-bound"),
    (HALF, [MODEL], "starved", "launch-bound"),
    ({"utilization_percent": 0, "cpus_used": 12}, [MODEL], "starved", "cpu-fallback"),
    (HALF, [spot("other", 0.6, running=0), spot("model", 0.4)], "lightly-used", "host-bound"),
    (HALF, [spot("other", 0.6, running=0), BACKWARD], "starved", "host-bound"),
    ({**HALF, "cpus_used": 0.2}, [], "lightly-used", "host-bound"),
    (HALF, [], "starved", "host-bound"),
    ({"readings": 1}, [MODEL], "unknown", None),
])
def test_a_jobs_state(use, spots, state, cause):
    report = looked(use, spots)
    assert states(report) == [state]
    assert [each["cause"] for each in report["findings"]] == ([cause] if cause else [])
    assert bool(alarms(report)) == (state == "starved" or cause == "tensor-cores-unused")


@pytest.mark.parametrize("activity, is_ruled_out", [("model", True), ("releasing", False)])
def test_a_noted_stall_keeps_the_host_from_being_ruled_out(activity, is_ruled_out):
    report = looked(active(0.9, 0.5, 0.4), [spot(activity, 0.6), BACKWARD])
    assert ("host-bound" in {each["cause"] for each in report["ruled_out"]}) == is_ruled_out


@pytest.mark.parametrize("percent, spots, cause, source", [
    (70, [spot("other", 0.55, "x.item()"), backward(0.25), spot("model", 0.2)],
     "host-sync", "x.item()"),
    (70, [spot("other", 0.5, "x.item()"), backward(0.3), spot("other", 0.13), spot("model", 0.07)],
     "host-sync", "x.item()"),
    (70, [spot("other", 0.3, "x.item()"), spot("other", 0.3, "prepare()"), spot("model", 0.2),
          spot("model", 0.2, "other_layers()")], "host-bound", "prepare()"),
    (55, [spot("other", 0.3, "x.item()"), backward(0.4), spot("model", 0.3)],
     "host-sync", "x.item()"),
    (15, [backward(0.6), spot("model", 0.35), spot("other", 0.05, "x.item()")],
     "launch-bound", "loss.backward()"),
    (15, [backward(0.6), spot("other", 0.4)], "launch-bound", "loss.backward()"),
    (65, [backward(0.6), spot("other", 0.3, "prepare()"), spot("model", 0.1)],
     "host-bound", "prepare()"),
    (60, [spot("other", 0.6, "x.item()"), spot("other", 0.4, "prepare()")],
     "host-bound", "prepare()"),
])
def test_long_waits_are_told_from_slow_launches(percent, spots, cause, source):
    [finding] = looked({"utilization_percent": percent}, spots)["findings"]
    assert (finding["cause"], finding["where"][0]["source"]) == (cause, source)


def test_a_compile_may_be_the_first():
    [finding] = looked({"utilization_percent": 0}, [spot("compiling", 1)])["findings"]
    assert finding["cause"] == "recompilation"
    assert "first compile" in " ".join(finding["evidence"])


def test_a_hot_card_holds_its_job_back():
    report = looked(
        active(0.9, 0.5, 0.4),
        [MODEL],
        {"sm_mhz": 700, "temperature_c": 92, "throttle": {"hw_thermal": 1}},
    )
    assert states(report) == ["held-back"] and "too hot" in report["answer"]


def test_one_process_that_spins_is_no_hung_collective():
    report = looked(active(0.01, 0, 0, 0), [spot("waiting", 1)], {"power_w": 130})
    assert states(report) == ["wasteful"] and not alarms(report)


@pytest.mark.parametrize("use, card", [({"memory_activity": 0.2}, {}), ({}, {"power_w": 500}),
                                       ({"nvlink_bytes_per_second": 5e10}, {})])
def test_ranks_that_work_do_not_hang(use, card):
    report = recorded("hang-2-watched")
    report["watch"]["jobs"][0]["gpus"][0].update(use)
    report["devices"][0]["facts"].update(card)
    assert "collective-hang" not in alarms(judged(report))


def apart(change):
    """The recorded hang, as if each of the two ranks had its own card."""
    report = recorded("hang-2-watched")
    job = report["watch"]["jobs"][0]
    report["devices"].append(
        {**report["devices"][0], "index": 1, "uuid": "GPU-1", "bus_id": "0000:99:00.0"}
    )
    job["gpus"].append({**job["gpus"][0], "device": 1, "utilization_percent": 0})
    absent = next(rank for rank in job["ranks"] if rank["rank"] == 1)
    absent["device"] = 1
    change(absent, job["gpus"][1])
    return judged(report)


@pytest.mark.parametrize(
    "change, state, words",
    [
        (lambda rank, use: None, "hung", "sleeps"),
        (lambda rank, use: rank.pop("device"), "hung", "sleeps"),
        (lambda rank, use: rank.update(standing=[spot("saving", 1)]), "starved", "checkpoints"),
        (
            lambda rank, use: use.update(utilization_percent=99, memory_activity=0.5),
            "starved",
            "still runs kernels",
        ),
    ],
)
def test_a_rank_that_saves_or_evaluates_does_not_hang(change, state, words):
    report = apart(change)
    late = finding(report, "straggler")
    assert (states(report), late["ranks"]) == ([state], [1]) and words in " ".join(late["evidence"])


def test_anonymizing_changes_no_finding():
    report = json.dumps(recorded("hang-4-watched"))
    assert report_of("explain", "-", "--anonymize", stdin=report)["findings"][0]["ranks"] == [3]


def test_a_stray_context_starves_nothing(tmp_path):
    with job(tmp_path) as process:
        listed = {"processes": [process.pid]}
        report = watch(Machine(tmp_path, [listed, {**listed, "utilization": 100}]))
    assert states(report) != ["starved"] and "garbage-collection" not in alarms(report)


def test_a_stopped_job_is_called_so(tmp_path):
    with job(tmp_path) as process:
        process.send_signal(signal.SIGSTOP)
        assert states(watch(Machine(tmp_path, [{"processes": [process.pid]}]))) == ["stopped"]


def test_follow_heeds_the_timeout(tmp_path):
    assert (
        Machine(tmp_path, [{}])
        .run("watch", "--follow", "--for", "0.5", "--timeout", "1.5")
        .returncode
        == 0
    )


def test_unreadable_stacks_say_what_that_costs():
    report = looked(HALF, stacks_gap={"message": "They cannot be read.", "advice": "Allow it."})
    assert "No line of code" in gpuwhy("explain", "-", stdin=json.dumps(report)).stdout
