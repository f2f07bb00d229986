"""What a sample of a Python stack costs, and how well samples share out the time.

Runs the programs of tests/stacks/python under the sampler at its fastest, with each interpreter
that is given. The cost is all the sampler's CPU time, waking included, divided by its samples.
"""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any

SPLIT = Path(__file__).resolve().parents[1] / "tests" / "stacks" / "python" / "split.py"
DEEP = """
import sys, time
def down(depth):
    if depth:
        return down(depth - 1)
    end = time.monotonic() + float(sys.argv[1])
    while time.monotonic() < end:
        pass
down(100)
"""


def sample(sampler: Path, *command: str) -> list[dict[str, Any]]:
    output = subprocess.check_output([str(sampler), "window", *command], text=True)
    return [json.loads(line) for line in output.splitlines()]


def only(lines: list[dict[str, Any]], kind: str) -> dict[str, Any]:
    return next(line for line in lines if line["kind"] == kind)


def microseconds_a_sample(lines: list[dict[str, Any]]) -> float:
    outcome = only(lines, "outcome")
    return float(outcome["cpu_time"] / outcome["samples"] / 1e3)


def time_on(lines: list[dict[str, Any]], mark: str) -> int:
    source = SPLIT.read_text().splitlines()
    number = next(number for number, text in enumerate(source, 1) if mark in text)
    return sum(
        line["end"] - line["start"]
        for line in lines
        if [str(SPLIT), "work", number, False] in line.get("frames", [])
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="+")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--seconds", default="5")
    options = parser.parse_args()
    sampler = options.build / "tests" / "sample_stacks"
    print("true share  sampled  samples  torn  us at 3 frames  at 102  python")
    for python in options.pythons:
        lines = sample(sampler, python, str(SPLIT), options.seconds)
        deep = sample(sampler, python, "-c", DEEP, options.seconds)
        larger, smaller = time_on(lines, "# the larger"), time_on(lines, "# the smaller")
        outcome = only(lines, "outcome")
        print(
            f"{only(lines, 'split')['share']:10.1%} {larger / (larger + smaller):8.1%}"
            f" {outcome['samples']:8} {outcome['torn']:5} {microseconds_a_sample(lines):15.0f}"
            f" {microseconds_a_sample(deep):7.0f}  {python}",
            flush=True,
        )


if __name__ == "__main__":
    main()
