"""Writes what a command gave as a short text that diffs well, and holds it against tests/pinned."""

import difflib
import json
import os

import pytest
from harness import ROOT

PINNED = ROOT / "tests" / "pinned"
DIAGNOSIS = ("verdict", "answer", "findings", "ruled_out", "not_checked", "insights")
LINE_WIDTH = 200


def rounded(digits):
    """The last digits of a quotient vary with the compiler and the processor."""
    number = float(f"{float(digits):.9g}")
    return int(number) if number.is_integer() else number


def changes(old, new):
    """What turns `old` into `new`; the items of a list go by their position."""
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return {f"[{at}]": changes(old[at], new[at]) for at in range(len(new))
                if compact(old[at]) != compact(new[at])}
    if isinstance(old, dict) and isinstance(new, dict):
        changed = {name: changes(old.get(name), value) for name, value in new.items()
                   if name not in old or compact(old[name]) != compact(value)}
        return {**changed, **{name: "(absent)" for name in old.keys() - new.keys()}}
    return new


def compact(value):
    return json.dumps(value, sort_keys=True, ensure_ascii=False, separators=(",", ":"))


def outline(name, value, indent=""):
    """Lines: one for a value that is short, else one for each of its members."""
    line = f"{indent}{name} {compact(value)}"
    if len(line) <= LINE_WIDTH or not isinstance(value, (dict, list)):
        return [line]
    if isinstance(value, dict):
        members = [(f"{key}:", value[key]) for key in sorted(value)]
    elif any(isinstance(item, (dict, str)) for item in value):
        members = [("-", item) for item in value]
    else:
        return [line]
    return [indent + name] + [each for pair in members for each in outline(*pair, indent + " ")]


def report_lines(saved, recording=None):
    """With the `recording` that was read, only what differs from it."""
    report = json.loads(saved, parse_float=rounded)
    report["tool_version"] = "(any)"
    if recording:
        recorded = {**json.loads(recording, parse_float=rounded), "tool_version": "(any)"}
        diagnosis = {name: report.pop(name) for name in DIAGNOSIS if name in report}
        for name in DIAGNOSIS:
            if name in recorded and compact(recorded.pop(name)) == compact(diagnosis.get(name)):
                diagnosis[name] = "(as recorded)"
        report = {"changes to the recording": changes(recorded, report), **diagnosis}
    else:
        report["time"] = "(any)"
        first, *others = report["devices"] or [None]
        if others:
            report["devices"] = [first] + [{"as the first, but": changes(first, other)}
                                           for other in others]
    return [line for name in sorted(report) for line in outline(f"{name}:", report[name])]


def assert_pinned(name, result, saved, recording=None):
    """`result` printed the text and wrote the file `saved`, unless it refused its input."""
    lines = [f"== exit status {result.returncode}", "== text", *result.stdout.splitlines()]
    if result.stderr:
        lines += ["== errors", *result.stderr.splitlines()]
    if saved.exists():
        lines += ["== report", *report_lines(saved.read_text(), recording)]
    path = PINNED / f"{name}.txt"
    if os.environ.get("GPUWHY_REWRITE_PINS"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        pytest.skip("rewritten")
    pinned = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    if lines != pinned:
        diff = difflib.unified_diff(pinned, lines, f"tests/pinned/{name}.txt", "now", lineterm="")
        pytest.fail("\n".join(diff), pytrace=False)
