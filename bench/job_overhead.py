#!/usr/bin/env python3
"""What `gpuwhy run` adds to a job's step, and how soon after the job's end it answers.

Each job is given as FILE:MODE, and follows jobs/README.md. It runs alone and watched, in turns.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Optional


@dataclass
class Run:
    job: str
    report: Optional[Path]
    process: "subprocess.Popen[str]"
    started: float
    step_ms: float = 0
    answer_seconds: float = 0


def start(job: str, gpuwhy: str, report: Optional[Path]) -> Run:
    """Returns once the job has imported its libraries, and waits for its turn."""
    file, mode = job.rsplit(":", 1)
    watcher = [gpuwhy, "run", "--save", str(report), "--"] if report else []
    started = time.monotonic()
    process = subprocess.Popen(
        [*watcher, sys.executable, file, mode], env={**os.environ, "GATE": "1"}, text=True,
        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    if not process.stdout or "READY\n" not in iter(process.stdout.readline, ""):
        raise SystemExit(f"{job} did not start")
    return Run(job, report, process, started)


def finish(run: Run) -> None:
    printed = re.search(r"STEP_MS ([\d.]+)", run.process.communicate("\n")[0])
    seconds = time.monotonic() - run.started
    if not printed:
        raise SystemExit(f"{run.job} printed no step time")
    run.step_ms = float(printed[1])
    if run.report:
        run.answer_seconds = seconds - json.loads(run.report.read_text())["program"]["seconds"]


def show(job: str, runs: list[Run]) -> None:
    alone = [run.step_ms for run in runs if not run.report]
    watched = [run.step_ms for run in runs if run.report]
    print(f"{job}: alone {alone} ms, watched {watched} ms, "
          f"{median(watched) / median(alone) - 1:+.1%}; "
          f"answered in at most {max(run.answer_seconds for run in runs):.2f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuwhy")
    parser.add_argument("jobs", nargs="+", metavar="FILE:MODE")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    turns = [job for job in options.jobs for _ in range(2 * options.repeats)]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(len(turns)) as pool:
        reports = [Path(folder, f"{turn}.json") if turn % 2 else None for turn in range(len(turns))]
        runs = list(pool.map(start, turns, [options.gpuwhy] * len(turns), reports))
        for job in options.jobs:
            own = [run for run in runs if run.job == job]
            for run in own:
                finish(run)
            show(job, own)


if __name__ == "__main__":
    main()
