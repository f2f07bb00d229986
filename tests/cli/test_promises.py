"""The two promises, held against what a release left in tests/released.

1. What was written against a release's commands, flags, exit statuses, JSON fields, cause ids or
   metric names keeps working. Additions pass; correcting a wrong result is no break.
2. A report that a release saved opens, whole.
"""

import json
import re

import pytest
import test_mpi
import test_run_trace
import test_tune
from desk import Desk
from harness import BUILD, alarms, gpuwhy, report_of
from interface import fields, losses, metrics
from machine import Machine
from pins import DIAGNOSIS
from released import REPORTS, offered, record

INTERFACE = record("interface")
CALLS = record("calls")
REOPENING = record("reopening")


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path, reports=REPORTS)


def saved_report(name):
    return json.loads((REPORTS / f"{name}.json").read_text())


def recorded_half(report):
    """Without what is worked out on opening, which a later release may correct."""
    derived = (*DIAGNOSIS, "next_step")
    kept = {name: value for name, value in report.items() if name not in derived}
    kept["measurements"] = [{name: value for name, value in each.items() if name != "limit"}
                            for each in report["measurements"]]
    return kept


def missing(promised, present):
    return sorted(set(promised) - set(present))


def test_no_saved_report_is_left_out():
    assert sorted(REOPENING) == sorted(path.stem for path in REPORTS.iterdir())


@pytest.mark.parametrize("name", REOPENING)
def test_a_saved_report_opens_whole(name):
    saved, opened = saved_report(name), report_of("explain", REPORTS / f"{name}.json")
    assert losses(recorded_half(saved), opened) == []
    assert missing(fields(saved), fields(opened)) == []
    assert missing(alarms(saved), alarms(opened)) == []


@pytest.mark.parametrize("name", REOPENING)
def test_a_saved_report_renders(desk, name):
    outputs = "--save a.json --html a.html --prometheus a.prom"
    result = desk.run(f"explain reports/{name}.json {outputs}")
    assert result.returncode == REOPENING[name]["explain"], result.stderr
    opened = json.loads(desk.read("a.json"))
    page, exposition = desk.read("a.html"), desk.read("a.prom")
    first_words = re.match(r"[\w ,]+", opened["answer"]).group().strip()
    assert first_words in " ".join(result.stdout.split())
    assert first_words in page and page.rstrip().endswith("</html>")
    assert f'gpuwhy_verdict{{verdict="{opened["verdict"]}"}} 1' in exposition
    for cause in alarms(opened):
        assert cause in page and f'cause="{cause}"' in exposition


@pytest.mark.parametrize("name, use", [(name, use) for name, statuses in REOPENING.items()
                                       for use in ("compare", "baseline") if statuses[use] != 2])
def test_a_saved_report_can_be_compared(desk, name, use):
    file = f"reports/{name}.json"
    arguments = {"compare": f"compare {file} reports/check.json",
                 "baseline": f"explain {file} --baseline {file}"}[use]
    result = desk.run(arguments)
    assert result.returncode == REOPENING[name][use], result.stderr
    assert result.stdout


@pytest.mark.parametrize("command", INTERFACE["flags"])
def test_commands_take_their_flags(desk, command):
    """Options are read in order, so --help is reached only if all before it are accepted."""
    program, _, name = command.partition(" ")
    if not (BUILD / program).exists():
        pytest.skip(f"built without {program}")
    flags = INTERFACE["flags"][command]
    # Open MPI does not free all that it allocates.
    variables = {"ASAN_OPTIONS": "detect_leaks=0"} if program == "gpuwhy-mpi" else {}
    # --passive cannot go with --deep.
    for group in ([flag for flag in flags if flag != "--passive"],
                  [flag for flag in flags if flag == "--passive"]):
        result = desk.run(" ".join([name, *group, "--help"]), program=BUILD / program, **variables)
        assert result.returncode == 0, result.stderr
        assert result.stdout.startswith(f"Usage: {command} ")


def test_a_lost_flag_would_be_noticed():
    assert gpuwhy("check", "--no-such-flag", "--help").returncode == 2


def test_version_and_usage_are_printed():
    for flag in ("--version", "-V", "--usage", "-?"):
        result = gpuwhy(flag)
        assert result.returncode == 0 and "gpuwhy" in result.stdout


def test_probes_keep_their_names():
    listed = re.findall(r"^ +(\S+)  ", gpuwhy("bench", "--list").stdout, re.MULTILINE)
    assert missing(INTERFACE["probes"], listed) == []


def test_causes_keep_their_ids_and_fields():
    causes = json.loads(gpuwhy("causes", "--json").stdout)
    assert missing(INTERFACE["causes"], [cause["id"] for cause in causes]) == []
    assert missing(INTERFACE["cause_fields"], fields(causes)) == []


def test_csv_columns_keep_their_places(desk):
    desk.run("compare reports/check.json reports/check-problems.json --csv gpus.csv")
    columns = desk.read("gpus.csv").splitlines()[0].split(",")
    assert losses(INTERFACE["csv_columns"], columns) == []


@pytest.mark.parametrize("command", CALLS)
def test_exit_statuses_hold(desk, command):
    now = [{**call, "status": desk.run(call["arguments"], call["machine"]).returncode}
           for call in CALLS[command]]
    assert now == CALLS[command]


@pytest.mark.parametrize("program, status", [
    (["true"], 0), (["sh", "-c", "exit 7"], 7), (["/dev/null"], 126), (["no-such-program"], 127),
])
def test_run_passes_the_status_on(tmp_path, program, status):
    assert Machine(tmp_path, [{}]).run("run", "--", *program).returncode == status


def test_run_and_tune_refuse_with_their_own_statuses():
    assert gpuwhy("run", "--no-such-flag", "--", "true").returncode == 125
    assert gpuwhy("tune", "absent.cl").returncode == 2


@pytest.mark.parametrize("command", CALLS)
def test_new_reports_have_the_released_fields_and_metrics(desk, command):
    for kind, present in offered(desk, CALLS[command]).items():
        assert missing(record(kind)[command], present) == []


def assert_same_fields(name, report, *members):
    """For what the simulator cannot write. Other members vary with the machine and its timings."""
    saved = saved_report(name)
    for member in members:
        assert missing(fields(saved[member], member), fields(report[member], member)) == []


def test_the_driver_gives_the_released_facts(tmp_path):
    report = Machine(tmp_path, [{}]).report("check", "--passive", "--anonymize")
    assert_same_fields("check-stand-in", report, "devices")


@test_run_trace.pytestmark
def test_run_records_the_released_fields(tmp_path):
    step = test_run_trace.BUSY + "upload 2000 4194304 1\ndownload 200 2097152 0\ngap 3000\n"
    assert_same_fields("run", test_run_trace.Bench(tmp_path).run(step * 50), "program")


def test_tune_records_the_released_fields():
    arguments = test_tune.command("many_warps one_warp", ["in:f32:32768", "out:f32:32768"],
                                  "32,64", test_tune.WARPS, "--blocks=64")
    assert_same_fields("tune", report_of(*arguments), "tune")


@test_mpi.pytestmark
def test_mpi_records_the_released_fields(tmp_path):
    assert_same_fields("mpi", test_mpi.Job(tmp_path).report(3), "network")


@pytest.mark.parametrize("later, is_break", [
    ({"a": [{"b": 1, "new": 2}, {"b": 3}], "new": 4}, False),
    ({"a": [{}]}, True),
    ({"a": []}, True),
    ({"a": [{"b": "1"}]}, True),
    ({"a": [{"b": True}]}, True),
    ({"a": {"b": 1}}, True),
])
def test_additions_pass_and_removals_do_not(later, is_break):
    earlier = {"a": [{"b": 1}]}
    assert bool(losses(earlier, later)) == is_break
    assert bool(missing(fields(earlier), fields(later))) == is_break


def test_a_changed_value_or_a_lost_label_is_noticed():
    assert losses({"a": [1.5]}, {"a": [1.25]}) == [".a[0] was 1.5 and is 1.25"]
    earlier = metrics('# TYPE m gauge\nm{gpu="0",name="a=\\"b\\""} 1\n')
    assert missing(earlier, metrics('# TYPE m gauge\nm{gpu="0",new="x"} 1\n')) == ["m{name}"]
