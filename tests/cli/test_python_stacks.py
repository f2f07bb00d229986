"""The stack sampler, on real interpreters."""

import json
import math
import os
import signal
import subprocess
import time
from collections import defaultdict

import pytest
from harness import BUILD
from stacks import (
    PROGRAMS,
    SYSTEM_PYTHON,
    VERSIONS,
    Frame,
    compile_c,
    conda_folder,
    line_of,
    place,
)

SAMPLER = BUILD / "tests" / "sample_stacks"
SPLIT, PLACES, COLLECT, CHURN = (
    PROGRAMS / "python" / f"{name}.py" for name in ("split", "places", "collect", "churn")
)
RUNNING, SLEEPING = 1, 2
NOBODY = 65534
ODD_RUNTIME = "long Py_IsInitialized, Py_Version = 0x030D00F0, _PyRuntime[200];"


@pytest.fixture(params=["system", *VERSIONS])
def python(request):
    if request.param == "system":
        return SYSTEM_PYTHON
    return conda_folder(request.param) / "bin" / "python"


def by_kind(output):
    said = defaultdict(list)
    for line in map(json.loads, output.splitlines()):
        said[line["kind"]].append(line)
    for each in said["sample"]:
        each["frames"] = [Frame(*frame) for frame in each["frames"]]
    (said["outcome"],) = said["outcome"]
    return said


def sample(*command, mode="window", sampler=(SAMPLER,), **options):
    words = [*sampler, mode, *command]
    return by_kind(subprocess.check_output(words, text=True, timeout=120, **options))


def on_line(samples, path, mark):
    wanted = (str(path), line_of(path, mark))
    return [each for each in samples if wanted in ((f.file, f.line) for f in each["frames"])]


def length(samples):
    return sum(each["end"] - each["start"] for each in samples)


def assert_split(said, processes=1):
    assert len(said["split"]) == processes and not said["outcome"]["gap"]
    for truth in said["split"]:
        own = [each for each in said["sample"] if each["pid"] == truth["pid"]]
        larger, smaller = (on_line(own, SPLIT, mark) for mark in ("# the larger", "# the smaller"))
        both = larger + smaller
        assert larger and {each["tid"] for each in both} == {truth["pid"]}
        # Four standard errors, and a point for the time between the program's own clock readings.
        tolerance = 0.01 + 4 * math.sqrt(0.75 * 0.25 / len(both))
        assert length(larger) / length(both) == pytest.approx(truth["share"], abs=tolerance)


def test_time_is_shared_out_as_the_program_measured_it(python):
    said = sample(python, SPLIT, "1.5")
    assert_split(said)
    states = [each["state"] for each in on_line(said["sample"], SPLIT, "# the larger")]
    assert states.count(RUNNING) > 0.9 * len(states)
    version = subprocess.check_output([python, "-V"], text=True).split()[1]
    assert said["outcome"]["version"] in (version, version.rpartition(".")[0])


def test_each_thread_has_the_stack_that_python_itself_sees(python):
    said = sample(python, PLACES)
    assert len(said["place"]) == 8
    for truth in said["place"]:
        own = [each for each in said["sample"] if each["tid"] == truth["tid"]]
        asleep = [each for each in own if each["frames"][0].function == "rest"]
        longest = max(asleep, key=lambda each: length([each]))
        assert [list(frame[:3]) for frame in longest["frames"]] == truth["frames"]
        assert longest["state"] == SLEEPING
        for frame in longest["frames"]:
            assert frame.library == ("/lib/python3" in frame.file)
        assert all(each["start"] <= each["at"] <= each["end"] for each in own)
        assert all(first["end"] <= second["start"] for first, second in zip(own, own[1:]))


def test_workers_are_followed_however_they_start(python):
    said = sample(python, SPLIT, "1.5", "fork", "spawn", "forkserver", mode="plain")
    assert_split(said, processes=3)
    places = {place(each["frames"]) for each in said["sample"]}
    assert str(SPLIT) in {frame.file for frame in places if frame}


def test_only_the_collecting_thread_is_flagged(python):
    samples = sample(python, COLLECT)["sample"]
    collects = [each["collecting"] for each in on_line(samples, COLLECT, "# collects")]
    works = [each["collecting"] for each in on_line(samples, COLLECT, "# works")]
    assert sum(collects) > 0.9 * len(collects) and sum(works) < 0.1 * len(works)
    sleeper = [each for each in samples if each["tid"] != each["pid"]]
    assert sleeper and not any(each["collecting"] for each in sleeper if each["state"] == SLEEPING)


def test_stacks_that_change_quickly_are_seldom_mixed(python):
    callers = {"left_leaf": "left", "right_leaf": "right", "left": "work", "right": "work"}
    possible = [
        all(
            callers.get(called.function, caller.function) == caller.function
            for called, caller in zip(each["frames"], [*each["frames"][1:], Frame("", "", 0, 0)])
        )
        for each in sample(python, CHURN, "4")["sample"]
        if each["frames"][0].function in callers
    ]
    assert sum(possible) > 0.9 * len(possible)


@pytest.mark.parametrize("version", VERSIONS)
def test_an_interpreter_in_a_shared_library_is_found(version, tmp_path):
    folder = conda_folder(version)
    program = compile_c(
        tmp_path / "embedder",
        folder / "lib" / f"libpython{version}.so",
        f"-Wl,-rpath,{folder}/lib,--allow-shlib-undefined",
        source="int Py_BytesMain(int, char **);"
        "int main(int count, char **words) { return Py_BytesMain(count, words); }",
    )
    assert_split(sample(program, SPLIT, "0.7", env={**os.environ, "PYTHONHOME": str(folder)}))


def test_a_launcher_is_followed_through_exec():
    again = "import os, sys, time; time.sleep(0.3); os.execv(sys.executable, sys.argv[1:])"
    script = 'sleep 0.2; exec "$0" -c "$1" "$0" "$2" 1'
    assert_split(sample("sh", "-c", script, SYSTEM_PYTHON, again, SPLIT))


def test_a_job_given_on_the_command_line_is_its_own_code():
    samples = sample(SYSTEM_PYTHON, "-c", "import time\ntime.sleep(1)")["sample"]
    assert [Frame("<string>", "<module>", 2, False)] in [each["frames"] for each in samples]


def test_a_very_deep_stack_keeps_its_ends():
    job = (
        "import sys, time\nsys.setrecursionlimit(2000)\n"
        "def down(n): return down(n - 1) if n else bottom()\n"
        "def bottom(): time.sleep(1)\ndown(1500)"
    )
    samples = sample(SYSTEM_PYTHON, "-c", job)["sample"]
    frames = max(samples, key=lambda each: length([each]))["frames"]
    assert (frames[0].function, len(frames), frames[-1].line) == ("bottom", 128, 5)


def test_a_long_sleep_is_merged_but_not_held_back():
    said = sample(SYSTEM_PYTHON, "-c", "import time; time.sleep(2)")
    assert len(said["sample"]) < said["outcome"]["samples"] / 2
    assert max(length([each]) for each in said["sample"]) <= 1e9


@pytest.mark.parametrize("with_sampler", [False, True], ids=["alone", "as by Ctrl-Z"])
def test_a_stop_is_marked_and_not_sampled(with_sampler):
    job = "import os, sys; print(os.getpid(), flush=True); sys.stdin.read()"
    with subprocess.Popen(
        [SAMPLER, "window", SYSTEM_PYTHON, "-c", job],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as sampler:
        pid = int(sampler.stdout.readline())
        moments = []
        for number in (signal.SIGSTOP, signal.SIGCONT):
            time.sleep(0.6)
            moments.append(time.monotonic_ns())
            os.kill(-sampler.pid if with_sampler else pid, number)
            time.sleep(0.6)
        said = by_kind(sampler.communicate()[0])
    (stopped,), (continued,) = said["stopped"], said["continued"]
    middle = sum(moments) / 2
    assert stopped["pid"] == continued["pid"] == pid and stopped["at"] < middle < continued["at"]
    before = [each for each in said["sample"] if each["end"] <= stopped["at"]]
    after = [each for each in said["sample"] if each["start"] >= continued["at"]]
    assert before and after and len(before) + len(after) == len(said["sample"])


def test_a_program_without_python_has_no_gap():
    said = sample("sleep", "0.3")
    assert not (said["sample"] or said["stopped"] or said["outcome"]["gap"])
    assert said["outcome"]["version"] == ""


def test_a_refused_read_is_explained():
    forbidden = (BUILD / "tests" / "forbid_reading", SAMPLER)
    said = sample(SYSTEM_PYTHON, SPLIT, "0.5", sampler=forbidden)
    assert said["outcome"]["gap"].startswith("Python's stacks cannot be read: ")
    assert "SYS_PTRACE" in said["outcome"]["advice"] and not said["sample"]


def test_a_process_that_is_not_dumpable_is_explained():
    job = "import ctypes, time; ctypes.CDLL(None).prctl(4, 0); time.sleep(1)"
    # Root may read any process. Through a descriptor, another user needs no right to the folder.
    with open(SAMPLER, "rb") as file:
        said = sample(
            *(SYSTEM_PYTHON, "-c", job),
            sampler=[f"/proc/self/fd/{file.fileno()}"],
            pass_fds=[file.fileno()],
            user=NOBODY if os.geteuid() == 0 else None,
            cwd="/",
        )
    assert "is not dumpable" in said["outcome"]["gap"]


def outcome_with(library, exports, folder):
    standin = compile_c(folder / library, "-shared", "-fPIC", source=exports)
    source = "#include <unistd.h>\nint main(void) { return sleep(1); }"
    program = compile_c(folder / "job", "-Wl,--no-as-needed", standin, source=source)
    return sample(program)["outcome"]


def test_an_interpreter_that_is_never_started_is_no_gap(tmp_path):
    outcome = outcome_with("libpython3.12.so", ODD_RUNTIME.replace("0x030D", "0x030C"), tmp_path)
    assert outcome["version"] == "3.12.0" and not outcome["gap"]


@pytest.mark.parametrize(
    "library, exports, words",
    [
        ("libpython3.8.so", "int Py_IsInitialized;", "older than 3.9"),
        ("libpython3.99.so", "long Py_IsInitialized, Py_Version = 0x036301F0;", "Python 3.99.1"),
        ("libpython3.13.so", ODD_RUNTIME, "unknown layout"),
        ("libpypy3.9-c.so", "int pypy_main_startup;", "PyPy"),
    ],
)
def test_an_unknown_interpreter_is_named(library, exports, words, tmp_path):
    outcome = outcome_with(library, exports, tmp_path)
    assert words in outcome["gap"] and "CPython 3.9 to 3.14" in outcome["advice"]
