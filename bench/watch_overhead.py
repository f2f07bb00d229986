#!/usr/bin/env python3
"""What `gpuwhy watch` adds to a job's step. One job runs on, alone and watched in turns."""

import argparse
import signal
import subprocess
import sys
from pathlib import Path
from statistics import mean, stdev

JOB = Path(__file__).resolve().parent / "jobs" / "stepper.py"
BRIEF_TURN_SECONDS = 0.03

# A step's milliseconds, alone and watched.
Pair = tuple[float, float]


def step_ms(job: "subprocess.Popen[str]", seconds: float) -> float:
    print(seconds, file=job.stdin, flush=True)
    return float(job.stdout.readline() if job.stdout else "nan")


def start_watch(gpuwhy: str, pid: int, seconds: float) -> "subprocess.Popen[bytes]":
    return subprocess.Popen([gpuwhy, "watch", str(pid), "--for", str(seconds)],
                            stdout=subprocess.DEVNULL)


def whole_looks(gpuwhy: str, job: "subprocess.Popen[str]", seconds: float) -> list[Pair]:
    """Each turn has a look of its own, so its start and the card's counters are included."""
    pairs = []
    for _ in range(round(seconds / 2.5)):
        alone = step_ms(job, 1)
        with start_watch(gpuwhy, job.pid, 1):
            pairs.append((alone, step_ms(job, 1)))
            # The job must not rest while the look ends.
            step_ms(job, 0.5)
    return pairs


def paused_look(gpuwhy: str, job: "subprocess.Popen[str]", seconds: float) -> list[Pair]:
    """A host's speed drifts within a second, so one look is stopped and continued in brief turns.

    Its readings keep to the clock, so it takes twice as many while it runs as it otherwise would.
    """
    pairs = []
    with start_watch(gpuwhy, job.pid, 10 * seconds) as watch:
        step_ms(job, 1)
        for _ in range(round(seconds / BRIEF_TURN_SECONDS / 2)):
            watch.send_signal(signal.SIGSTOP)
            alone = step_ms(job, BRIEF_TURN_SECONDS)
            watch.send_signal(signal.SIGCONT)
            pairs.append((alone, step_ms(job, BRIEF_TURN_SECONDS)))
        if watch.poll() is not None:
            raise SystemExit("gpuwhy watch ended early")
        watch.terminate()
    return pairs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuwhy")
    parser.add_argument("--seconds", type=float, default=30, help="for each of the two jobs")
    options = parser.parse_args()
    for bound, measure in (("gpu", whole_looks), ("launches", paused_look)):
        with subprocess.Popen([sys.executable, JOB, bound], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, text=True) as job:
            step_ms(job, 2)
            pairs = measure(options.gpuwhy, job, options.seconds)
        usual = mean(alone for alone, _ in pairs)
        costs = [(watched - alone) / usual for alone, watched in pairs]
        print(f"bound by {bound}: {mean(costs):+.2%}, with a standard error of "
              f"{stdev(costs) / len(costs) ** 0.5:.2%} over {len(pairs)} pairs; "
              f"a step takes {usual:.3f} ms", flush=True)


if __name__ == "__main__":
    main()
