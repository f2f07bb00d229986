#!/usr/bin/env python3
"""Scores `gpuwhy watch` on a set of trial jobs: the side that it blames, and the line.

The set follows jobs/README.md, and its jobs must run on for STEADY_SECONDS. With --again, the
reports that OUT holds are judged anew, and no GPU is needed.
"""

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

OF_KERNELS = {"tensor-cores-unused", "double-precision", "misaligned-shapes", "memory-layout",
              "unfused-attention", "unfused-kernels"}
SIDES = {"starved": "host", "wasteful": "kernels", "well-used": "well used"}

Job = dict[str, Any]


def look_file(out: Path, job: Job, mode: str, after: float) -> Path:
    return out / f"{Path(job['file']).stem}-{mode}-{after:g}.json"


def record(arguments: argparse.Namespace, runs: list[tuple[Job, str]]) -> None:
    """All import their libraries together, and then take turns on the GPU."""
    env = {**os.environ, "GATE": "1", "STEADY_SECONDS": "100", "PYTHONDONTWRITEBYTECODE": "1"}
    started = [
        subprocess.Popen(
            [sys.executable, job["file"], mode],
            cwd=arguments.jobs,
            env=env,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        for job, mode in runs
    ]
    for process in started:
        next(line for line in process.stdout or [] if "READY" in line)
    for process, (job, mode) in zip(started, runs):
        print(file=process.stdin, flush=True)
        start = time.monotonic()
        for after in sorted(arguments.after):
            time.sleep(max(0, start + after - time.monotonic()))
            subprocess.run([arguments.gpuwhy, "watch", str(process.pid), "--for", arguments.seconds,
                            "--save", look_file(arguments.out, job, mode, after)],
                           stdout=subprocess.DEVNULL, check=False)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def score(arguments: argparse.Namespace, runs: list[tuple[Job, str]], after: float) -> None:
    sides, lines = [], []
    for job, mode in runs:
        saved = look_file(arguments.out, job, mode, after)
        report = json.loads(subprocess.run([arguments.gpuwhy, "explain", "--json", saved],
                                           capture_output=True, check=False).stdout)
        state = next((each["details"]["state"] for each in report.get("insights", [])
                      if each["topic"] == "watched-job"), "no job")
        side = (
            "well used" if mode != "slow" else "kernels" if job["cause"] in OF_KERNELS else "host"
        )
        first = (report["findings"] or [{}])[0]
        sides.append(SIDES.get(state) == side)
        row = f"{saved.stem:28}{side:11}{state:14}{first.get('cause', ''):22}"
        marked = [
            number
            for number, line in enumerate(
                (arguments.jobs / job["file"]).read_text().splitlines(), 1
            )
            if re.search(r"# here$", line)
        ]
        if side == "host" and marked:
            place = (first.get("where") or [{}])[0]
            lines.append(
                place.get("file", "").endswith(job["file"]) and place.get("line") in marked
            )
            row += "right line" if lines[-1] else "wrong line"
        print(row)
    print(f"After {after:g} s: side {sum(sides)}/{len(sides)}, line {sum(lines)}/{len(lines)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuwhy")
    parser.add_argument("jobs", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--modes", default="slow,healthy", help="any of slow, fixed and healthy")
    parser.add_argument("--after", type=float, nargs="+", default=[4.5],
                        help="when to look, in seconds after a job's imports")
    parser.add_argument("--seconds", default="5")
    parser.add_argument("--again", action="store_true")
    arguments = parser.parse_args()
    wanted = arguments.modes.split(",")
    arguments.out.mkdir(parents=True, exist_ok=True)
    runs = [
        (job, mode)
        for job in json.loads((arguments.jobs / "jobs.json").read_text())
        if "launcher" not in job
        for mode in job.get("healthy", ["slow", "fixed"])
        if ("healthy" if "healthy" in job else mode) in wanted
    ]
    if not arguments.again:
        record(arguments, runs)
    for after in arguments.after:
        score(arguments, runs, after)


if __name__ == "__main__":
    main()
