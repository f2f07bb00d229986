#!/usr/bin/env python3
"""Cuts a trace of `gpuwhy run --trace` down to its last steps, to make a fixture of it.

Folders, serial numbers and UUIDs are removed. The job's lines stay.
"""

import argparse
import gzip
import json
import re
from pathlib import Path
from typing import Any

Event = dict[str, Any]

DISGUISES = [
    (r'"/[^"]*/(site-packages|python3\.\d+)/', r'"/env/lib/\1/'),
    (r'"/(?!env/|usr/|lib/)[^"]*/([^"/]+)"', r'"/job/\1"'),
    (r'"serial": *"\d+"', '"serial":"0"'),
    (r"GPU-[0-9a-f-]{36}", "GPU-00000000-0000-0000-0000-000000000000"),
    (r'"key": *"[0-9a-f]{32}"', '"key":"' + 32 * "0" + '"'),
]


def renumber(definitions: list[Event], used: set[int]) -> tuple[list[Event], dict[int, int]]:
    order = sorted(used)
    return [definitions[old] for old in order], {old: new for new, old in enumerate(order)}


def cut(events: list[Event], start_us: float, end_us: float) -> list[Event]:
    def defining(name: str) -> list[Event]:
        return [event for event in events if event["ph"] == "M" and event["name"] == name]

    kept = [event for event in events if event["ph"] != "M" and event.get("cat") != "code"
            and start_us <= event["ts"] + event.get("dur", 0) and event["ts"] <= end_us]
    with_stack = [event["args"] for event in kept if "stack" in event.get("args", {})]
    stacks, stack_numbers = renumber(defining("stack"), {each["stack"] for each in with_stack})
    for each in with_stack:
        each["stack"] = stack_numbers[each["stack"]]
    frames, frame_numbers = renumber(
        defining("frame"), {frame for stack in stacks for frame in stack["args"]["frames"]})
    for stack in stacks:
        stack["args"]["frames"] = [frame_numbers[frame] for frame in stack["args"]["frames"]]
    others = [event for event in events
              if event["ph"] == "M" and event["name"] not in ("stack", "frame")]
    return others + frames + stacks + kept


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace", type=Path, help="gzipped")
    parser.add_argument("fixture", type=Path)
    parser.add_argument("seconds", type=float, help="how much to keep")
    options = parser.parse_args()

    trace = json.loads(gzip.decompress(options.trace.read_bytes()))
    report = trace["gpuwhyReport"]
    program = report["program"]
    tail = program.get("step", {}).get("tail_seconds", 0)
    end_us = trace["gpuwhyStarted"] / 1e3 + (program["seconds"] - tail) * 1e6
    trace["traceEvents"] = cut(trace["traceEvents"], end_us - options.seconds * 1e6, end_us)
    report["measurements"] = []
    text = json.dumps(trace, separators=(",", ":"))
    for pattern, replacement in DISGUISES:
        text = re.sub(pattern, replacement, text)
    options.fixture.write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main()
