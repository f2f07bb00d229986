#!/usr/bin/env python3
"""Times `gpuwhy explain` on large made-up traces, and on any that you name.

Usage: bench/traces.py GPUWHY [--megabytes N] [TRACE...]

Prints CPU seconds, the rate in unpacked bytes and peak memory, and fails if one misses its target.
"""

import argparse
import gzip
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable, Dict, Iterator

from explain import measure

LEAST_MEGABYTES_PER_SECOND = 100
MOST_MEBIBYTES = 512
LAUNCHES_IN_STEP = 400
LAUNCH_MICROSECONDS = 50
KERNEL_COUNT = 40


def kernel_name(launch: int) -> str:
    functor = f"at::native::Functor{launch % LAUNCHES_IN_STEP % KERNEL_COUNT}<float>"
    return f"at::native::vectorized_elementwise_kernel<4, {functor}, std::array<char*, 3ul> >"


def time_of(launch: int, offset: int = 0) -> str:
    """In microseconds, with a pause after each step and digits that do not repeat."""
    pauses = launch // LAUNCHES_IN_STEP * 5000
    return f"{7360608162603 + launch * LAUNCH_MICROSECONDS + pauses + offset}.{launch * 7 % 997:03}"


def span(category: str, name: str, start: str, duration: int, arguments: str) -> str:
    return (f'  {{\n    "ph": "X", "cat": "{category}", "name": "{name}", "pid": 659, "tid": 659,\n'
            f'    "ts": {start}, "dur": {duration}.125,\n'
            f'    "args": {{\n      {arguments}\n    }}\n  }},\n')


def operators(launch: int) -> str:
    ids = f'"External id": {launch},"Record function id": 0, "Ev Idx": {launch}'
    return (span("cpu_op", "aten::linear", time_of(launch, 6), 30, ids)
            + span("cpu_op", "aten::addmm", time_of(launch, 8), 25, ids))


def python_calls(launch: int) -> str:
    ids = f'"Python parent id": {launch}, "Python id": {launch + 1}, "Ev Idx": {launch}'
    names = [f"model.py({launch % 20}): forward", "torch/nn/modules/module.py(1782): _call_impl",
             f"<built-in method add of Tensor object at {0x7f3a00000000 + launch * 80:#x}>"]
    return "".join(span("python_function", name, time_of(launch, depth), 45 - 3 * depth, ids)
                   for depth, name in enumerate(names))


def launches(launch: int) -> str:
    ids = f'"External id": {launch}, "correlation": {launch + 1}'
    shape = ('"device": 0, "context": 1, "stream": 7, "registers per thread": 32, '
             '"shared memory": 0, "blocks per SM": 7.757576, "grid": [1024, 1, 1], '
             '"block": [128, 1, 1]')
    name = f"void {kernel_name(launch)}(int, float*)"
    return (span("kernel", name, time_of(launch, 20), 35, f"{ids}, {shape}")
            + span("cuda_runtime", "cudaLaunchKernel", time_of(launch, 10), 8, ids))


def pytorch_trace(size: float) -> Iterator[str]:
    """Each kind of event has its own part of the file, as Kineto writes them."""
    parts = [operators, python_calls, launches]
    count = int(size / sum(len(part(10**5)) for part in parts))
    yield '{"schemaVersion": 1, "deviceProperties": [{"id": 0}], "traceEvents": [\n'
    for part in parts:
        yield from map(part, range(count))
    yield "{}]}\n"


def own_launch(launch: int) -> str:
    return (f',\n{{"ph":"X","pid":40,"tid":40,"cat":"launch","name":"cudaLaunchKernel",'
            f'"args":{{"correlation":{launch + 1}}},"ts":{time_of(launch)},"dur":4.125}}'
            f',\n{{"ph":"X","pid":40,"tid":5000000,"cat":"kernel","name":"elementwise_kernel",'
            f'"args":{{"symbol":{launch % KERNEL_COUNT},"registers":32,"shared":0,"threads":128,'
            f'"blocks":1024,"correlation":{launch + 1}}},"ts":{time_of(launch, 9)},"dur":35.125}}')


def own_trace(size: float) -> Iterator[str]:
    yield ('{"gpuwhyTrace":1,"traceEvents":[\n{"ph":"M","name":"gpu","args":{"key":"0"}},\n'
           '{"ph":"M","name":"thread_name","args":{"device":0,"stream":7}}')
    for kernel in range(KERNEL_COUNT):
        yield f',\n{{"ph":"M","name":"symbol","args":{{"name":"{kernel_name(kernel)}"}}}}'
    yield from map(own_launch, range(int(size / len(own_launch(10**6)))))
    yield "]}\n"


SHAPES: Dict[str, Callable[[float], Iterator[str]]] = {"pytorch": pytorch_trace, "own": own_trace}


def unpacked_size(path: Path) -> int:
    if path.suffix != ".gz":
        return path.stat().st_size
    with gzip.open(path) as stream:
        return sum(map(len, iter(lambda: stream.read(2**20), b"")))


def meets_targets(gpuwhy: str, path: Path) -> bool:
    seconds, peak_megabytes, status = measure(gpuwhy, path)
    megabytes, peak = unpacked_size(path) / 1e6, peak_megabytes * 1e6 / 2**20
    rate = megabytes / seconds
    print(f"{path.name:28} {megabytes:7.0f} {seconds:7.2f} {rate:6.0f} {peak:8.0f}  {status}",
          flush=True)
    return status in (0, 1, 3) and rate >= LEAST_MEGABYTES_PER_SECOND and peak <= MOST_MEBIBYTES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuwhy")
    parser.add_argument("traces", nargs="*", type=Path, metavar="TRACE")
    parser.add_argument("--megabytes", type=float, default=2000)
    options = parser.parse_intermixed_args()

    print(f"{'trace':28} {'MB':>7} {'CPU s':>7} {'MB/s':>6} {'peak MiB':>8}  exit")
    met = [meets_targets(options.gpuwhy, path) for path in options.traces]
    for name, shape in SHAPES.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / f"{name}.json"
            with path.open("w") as stream:
                stream.writelines(shape(options.megabytes * 1e6))
            met.append(meets_targets(options.gpuwhy, path))
            subprocess.run(["gzip", "--fast", path], check=True)
            met.append(meets_targets(options.gpuwhy, path.with_suffix(".json.gz")))
    sys.exit(0 if all(met) else "A target was missed.")


if __name__ == "__main__":
    main()
