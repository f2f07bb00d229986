"""Spends three quarters of its time on one line, and prints the share that it measured."""

import json
import multiprocessing
import os
import sys
import time


def spin(seconds):
    start = time.monotonic()
    while time.monotonic() < start + seconds:
        pass
    return time.monotonic() - start


def work(seconds):
    larger = smaller = 0
    while larger + smaller < seconds:
        larger += spin(0.003)  # the larger part
        smaller += spin(0.001)  # the smaller part
    said = {"kind": "split", "pid": os.getpid(), "share": larger / (larger + smaller)}
    os.write(1, json.dumps(said).encode() + b"\n")


if __name__ == "__main__":
    seconds, *methods = sys.argv[1:]
    workers = [
        multiprocessing.get_context(method).Process(target=work, args=(float(seconds),))
        for method in methods
    ]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    if not workers:
        work(float(seconds))
