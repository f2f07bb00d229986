"""The mode argument, the gate and the timing loop that the trial jobs share."""

import atexit
import importlib
import os
import shutil
import sys
import tempfile
import time
from typing import Callable

SMOKE = bool(os.environ.get("SMOKE"))
DEVICE = "cpu" if SMOKE else "cuda"
SECONDS = 0.1 if SMOKE else float(os.environ.get("STEADY_SECONDS", 2.5))

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
# Autotuning would take longer than the run; cuBLAS does well without it.
os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0 --xla_gpu_enable_triton_gemm=false"


def size(real: int, smoke: int = 8) -> int:
    return smoke if SMOKE else real


def scratch_folder() -> str:
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def start(*modes: str) -> str:
    """Returns the mode, after waiting for this job's turn on the GPU if GATE is set."""
    modes = modes or ("slow", "fixed")
    if len(sys.argv) != 2 or sys.argv[1] not in modes:
        sys.exit(f"usage: {sys.argv[0]} {'|'.join(modes)}")
    if os.environ.get("GATE"):
        if "torch" in sys.modules:
            importlib.import_module("torch._dynamo")  # optimizers import it late, and slowly
        print("READY", flush=True)
        sys.stdin.readline()
    return sys.argv[1]


def wait_for_torch() -> None:
    cuda = sys.modules["torch"].cuda
    if cuda.is_initialized():
        cuda.synchronize()


def report(seconds: float, steps: int) -> None:
    print(f"STEP_MS {1000 * seconds / steps:.5f} steps {steps}", flush=True)


def measure(step: Callable[[int], object], wait: Callable[[], object] = wait_for_torch,
            warmup: int = 4, period: int = 1, worth: int = 1) -> None:
    """Times whole periods of steps. One step does the work of `worth` steps of the slow twin."""
    fastest = float("inf")
    for number in range(warmup):
        began = time.perf_counter()
        step(number)
        wait()
        fastest = min(fastest, time.perf_counter() - began)
    # The host can run far ahead of the GPU, so its clock alone would let too many steps queue.
    most = 1.1 * SECONDS / fastest
    least = max(8, 4 * period)
    done, began = 0, time.perf_counter()
    while done < least or done % period or (done < most and time.perf_counter() - began < SECONDS):
        step(warmup + done)
        done += 1
    wait()
    report(time.perf_counter() - began, done * worth)
