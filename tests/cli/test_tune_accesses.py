"""What tune concludes from the accesses of bench/tune_kernels.cu and the example transpose, as
they were recorded on an H200. The fixture pools several runs, and each test takes its own."""

import json
import re

import pytest
from harness import FIXTURES, alarms, finding, gpuwhy, report_of

RECORDED = FIXTURES / "tune" / "accesses" / "h200.json"


def recorded(kernel):
    """The report of this kernel alone, with all its variants in one curve, and its first size."""
    report = json.loads(RECORDED.read_text())
    curve, *others = [c for c in report["measurements"] if c["params"]["kernel"] == kernel]
    for other in others:
        curve["details"]["sizes"] += other["details"]["sizes"]
    report["measurements"] = [curve]
    return report, curve["details"]["sizes"][0]


def judged(report):
    return report_of("explain", "-", stdin=json.dumps(report))


def text_of(report, *options):
    return " ".join(gpuwhy("explain", "-", *options, stdin=json.dumps(report)).stdout.split())


@pytest.mark.parametrize(
    "kernel, cause, words, source",
    [
        ("direct", "uncoalesced-access", "uncoalesced stores", "to[column * side + row]"),
        ("pick_doubles", "uncoalesced-access", "uncoalesced loads", "__ldg"),
        ("histogram", "uncoalesced-access", "uncoalesced atomics", "atomicAdd"),
        ("restage<double, 16>", "bank-conflicts", "16-way", "staged[threadIdx.x * STEP"),
        ("tree_sum", "bank-conflicts", "up to 8 ways", "partial[at] +="),
        ("generic", "bank-conflicts", "8-way", "anywhere[index]"),
        ("cramped", "register-spills", "spills 264 B", "__launch_bounds__"),
        ("indexed", "register-spills", "array in local memory", "bins[scramble"),
    ],
)
def test_costly_waste_is_named_with_its_line(kernel, cause, words, source):
    report = judged(recorded(kernel)[0])
    assert alarms(report) == {cause}
    found = finding(report, cause)
    assert words in found["summary"] and source in found["where"][0]["source"]


@pytest.mark.parametrize(
    "kernel, sentence",
    [
        ("copy_wide", "No uncoalesced access"),
        ("multiply", "No uncoalesced access"),
        ("rare_stride", "but that costs it little"),
        ("lengths", "but that costs it little"),
        ("restage<float4, 2>", "but that costs it little"),
    ],
)
def test_waste_that_costs_nothing_is_no_finding(kernel, sentence):
    report = recorded(kernel)[0]
    assert not judged(report)["findings"]
    assert sentence in text_of(report)


def test_the_estimate_for_strided_stores_is_near_what_a_tile_saves():
    report, direct = recorded("direct")
    tiled = min(s["seconds"] for s in recorded("tiled")[0]["measurements"][0]["details"]["sizes"])
    estimate = int(re.search(r"that takes (\d+)% of", text_of(report))[1]) / 100
    assert estimate == pytest.approx(1 - tiled / direct["seconds"], abs=0.25)


def test_a_losing_variant_is_explained_and_the_winner_is_its_fix():
    report, unpadded = recorded("tiled")
    both = judged(report)
    assert "with PAD=1" in both["answer"] and "conflicts" not in both["answer"]
    found = finding(both, "bank-conflicts")
    assert "32-way" in found["summary"] and "PAD=0" in found["summary"] and "PAD=1" in found["fix"]
    report["measurements"][0]["details"]["sizes"] = [unpadded]
    assert "32-way bank conflicts at transpose.cu:40" in judged(report)["answer"]


def ways_of_a_column_read(width, row):
    words = [lane % width * row + lane // width for lane in range(32)]
    return max(sum(word % 32 == bank for word in words) for bank in range(32))


@pytest.mark.parametrize("width, row", [(32, 32), (32, 48), (16, 16), (16, 17), (8, 8), (8, 64)])
def test_the_advised_padding_leaves_no_conflict(width, row):
    report, size = recorded("tiled")
    report["measurements"][0]["details"]["sizes"] = [size]
    size["block"] = f"{width}x{256 // width}"
    for line in size["accesses"]["lines"]:
        if line["memory"] == "shared" and line["operation"] == "load":
            line["stride"] = 4 * row
    fix = finding(judged(report), "bank-conflicts")["fix"]
    padding = int(re.search(rf"\[{row} \+ (\d+)\]", fix)[1])
    assert ways_of_a_column_read(width, row) > 1
    assert ways_of_a_column_read(width, row + padding) == 1


def test_the_same_conflicts_are_no_finding_in_a_kernel_that_takes_far_longer():
    report, size = recorded("restage<double, 16>")
    size["seconds"] *= 50
    assert not judged(report)["findings"]


def test_spills_are_no_warning_if_more_registers_do_not_help():
    report, size = recorded("cramped")
    size["accesses"]["unbounded"]["seconds"] = size["seconds"] * 1.2
    assert not judged(report)["findings"]
    del size["accesses"]["unbounded"]
    assert "was not measured" in " ".join(finding(judged(report), "register-spills")["evidence"])


def test_a_kernel_that_was_not_instrumented_is_not_called_clean():
    report, size = recorded("copy_wide")
    size["accesses"] = {"problem": "The PTX does not declare 64-bit addresses."}
    text = text_of(report)
    assert "is fastest at 256" in text and "could not be instrumented" in text
    assert "64-bit" in text and "No uncoalesced" not in text


def test_the_users_line_stays_text_and_can_be_anonymized(tmp_path):
    report, size = recorded("pick_doubles")
    for line in size["accesses"]["lines"]:
        line["place"].update(file="a_long_name_for_a_secret_<b>.cu", source="<script>\x1b[2Jsecret")
    page = tmp_path / "page.html"
    text = gpuwhy("explain", "-", "--html", page, stdin=json.dumps(report)).stdout
    assert "\x1b" not in text and max(map(len, text.splitlines())) <= 80
    html = page.read_text()
    assert "&#60;script&#62;" in html and "secret_&#60;b&#62;.cu:22" in html
    assert "_<b>" not in html
    hidden = text_of(report, "--anonymize", "--html", page) + page.read_text()
    hidden += text_of(report, "--anonymize", "--json")
    assert "uncoalesced" in hidden and "secret" not in hidden and "tune_kernels" not in hidden
