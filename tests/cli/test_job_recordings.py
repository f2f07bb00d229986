"""The diagnosis of jobs from bench/jobs, recorded on an H100 and cut by scripts/cut_trace.py."""

import functools
import gzip
import html
import json

import pytest
from harness import FIXTURES, alarms, finding, gpuwhy, report_of

JOBS = FIXTURES / "jobs"

# The planted cause, words of the fix, and the job's own times for a step, slow and mended, in ms.
SLOW = {
    "diffusion_sampler": ("unfused-attention", "scaled_dot_product_attention", 29.07, 13.70),
    "gated_mlp": ("misaligned-shapes", "multiples of 8", 105.4, 25.54),
    "layer_probes": ("vram-overflow", "smaller batch", 23.58, 12.62),
    "matched_filter": ("allocator-churn", "CuPy's memory pool", 0.830, 0.194),
    "point_cloud": ("unfused-attention", "scaled_dot_product_attention", 30.95, 9.506),
    "power_iteration": ("host-sync", "Remove the wait", 2.594, 1.189),
    "predator_prey": ("unfused-kernels", "jax.jit", 6.045, 0.665),
    "reservoir": ("tensor-cores-unused", "precision of products", 16.57, 4.606),
    "rollout": ("host-sync", ".item()", 12.93, 6.221),
    "self_play": ("garbage-collection", "gc.freeze()", 168.5, 34.38),
    "surrogate": ("double-precision", "float64", 56.61, 11.48),
    "tabular": ("data-loading", "Raise num_workers", 271.1, 32.01),
    "weight_average": ("recompilation", "TORCH_LOGS", 57.06, 11.29),
}
# These steps are made of identical parts, which is all that the GPU shows.
PARTS = {"layer_probes": 2, "power_iteration": 64, "predator_prey": 2}
# The others' hosts had queued all of their last steps before the cut.
PLACED = sorted(set(SLOW) - {"gated_mlp", "point_cloud", "reservoir", "surrogate"})
SOUND = ["gated_mlp-fixed", "matched_filter-fixed", "reservoir-fixed", "seismic_wave-solve",
         "tabular-fixed", "two_towers-train"]


@functools.lru_cache(maxsize=None)
def judged(name):
    return report_of("explain", JOBS / f"{name}.json.gz")


def saved(folder, name):
    path = folder / f"{name}.json"
    path.write_text(json.dumps(judged(name)))
    return path


@pytest.mark.parametrize("job", SLOW)
def test_the_cause_leads_with_its_fix_and_gain(job):
    cause, fix, slow, mended = SLOW[job]
    report = judged(f"{job}-slow")
    first = report["findings"][0]
    assert (first["cause"], first["severity"]) == (cause, "warning")
    assert fix in first["fix"]
    assert first["saves_share"] == pytest.approx(1 - mended / slow, abs=0.15)
    step_ms = 1000 * report["program"]["step"]["seconds"] * PARTS.get(job, 1)
    assert step_ms == pytest.approx(slow, rel=0.05)


@pytest.mark.parametrize("job", PLACED)
def test_the_marked_line_is_named(job):
    place = judged(f"{job}-slow")["findings"][0]["where"][0]
    assert place["file"].startswith(f"/job/{job}.") and place["source"].endswith(" here")


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_job_gets_no_warning(name):
    assert judged(name)["verdict"] == "healthy"


def test_a_symptom_names_its_cause_and_leaves_the_fix_to_it():
    symptom = finding(judged("tabular-slow"), "host-bound")
    assert symptom["caused_by"] == ["data-loading"] and not symptom["fix"]


def test_a_fix_names_no_library_that_the_job_lacks():
    for job in "matched_filter", "power_iteration", "predator_prey", "reservoir":
        fixes = " ".join(found["fix"] or "" for found in judged(f"{job}-slow")["findings"])
        assert "torch" not in fixes.lower() and "DataLoader" not in fixes


def test_misaligned_sizes_are_named():
    assert "not a multiple of 8" in " ".join(judged("gated_mlp-slow")["findings"][0]["evidence"])


def test_a_model_that_was_never_moved():
    report = judged("sentiment-slow")
    assert report["answer"].startswith("No GPU was used")
    found = finding(report, "cpu-fallback")
    assert '.to("cuda")' in found["fix"] and found["where"][0]["source"].endswith("# here")


def test_a_saved_report_is_judged_as_its_trace_was(tmp_path):
    again = report_of("explain", saved(tmp_path, "rollout-slow"))
    assert again["findings"] == judged("rollout-slow")["findings"]


def test_runs_are_compared_by_the_step(tmp_path):
    slow, fixed = saved(tmp_path, "tabular-slow"), saved(tmp_path, "tabular-fixed")
    better = gpuwhy("compare", slow, fixed).stdout
    assert "A step is 8.4" in better and "its work has changed" not in better
    report = json.loads(slow.read_text())
    slow.write_text(json.dumps({**report, "time": "2099-01-01T00:00:00Z"}))
    worse = report_of("compare", fixed, slow)
    assert "a step takes 8.4" in finding(worse, "regression")["summary"]


def test_a_trace_without_its_end_rules_nothing_out():
    text = gzip.decompress((JOBS / "two_towers-train.json.gz").read_bytes())
    report = report_of("explain", "-", stdin=text[:text.index(b'"gpuwhyStarted"') - 40])
    assert (report["verdict"], report["ruled_out"], alarms(report)) == ("unknown", [], set())


def test_the_page_draws_a_step_and_keeps_the_line_as_text(tmp_path):
    line = "<script>alert(1)</script>\x1b[2J"
    report = json.dumps(judged("tabular-slow")).replace("# here", json.dumps(line)[1:-1])
    result = gpuwhy("explain", "-", "--html", tmp_path / "page.html", stdin=report)
    page = (tmp_path / "page.html").read_text()
    assert "A typical step" in page and "<dt>Saves</dt><dd>About 90% of the time" in page
    assert "<script>alert(1)" in html.unescape(page) and "<script>alert" not in page
    assert "alert(1)" in result.stdout and "\x1b" not in result.stdout


@pytest.mark.parametrize("job, secrets", [
    ("tabular", ["tabular", "next(batches)"]),
    ("power_iteration", ["power_iteration", "iterate", "fetched, square"]),
])
def test_anonymizing_removes_files_functions_and_lines(job, secrets):
    plain = judged(f"{job}-slow")
    hidden = report_of("explain", "--anonymize", JOBS / f"{job}-slow.json.gz")
    for secret in secrets:
        assert secret in json.dumps(plain) and secret not in json.dumps(hidden)
    assert alarms(hidden) == alarms(plain)


def test_a_trace_whose_members_were_reordered_is_refused():
    trace = json.loads(gzip.decompress((JOBS / "reservoir-slow.json.gz").read_bytes()))
    result = gpuwhy("explain", "-", stdin=json.dumps(dict(reversed(trace.items()))))
    assert result.returncode == 2 and "after its events" in result.stderr
