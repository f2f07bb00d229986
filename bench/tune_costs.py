#!/usr/bin/env python3
"""Holds the cost that `gpuwhy tune` estimates for an access against what mending it saves.

The reports stay in FOLDER. Those that are there already are judged anew, which needs no GPU.
"""

import argparse
import json
import re
import subprocess
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).with_name("tune_costs.cu")
COUNT = 1 << 26
KERNELS_A_RUN = 6
CAUSES = {"uncoalesced-access", "bank-conflicts"}


def report_of(gpuwhy: str, kernels: list[str], fixed: int, saved: Path) -> Any:
    if not saved.exists():
        command = [gpuwhy, "tune", str(SOURCE), "--force", f"--save={saved}", "--block-sizes=256"]
        command += [f"--total-threads={COUNT // 4}", f"--define=FIXED={fixed}"]
        command += [f"--kernel={kernel}" for kernel in kernels]
        command += [f"--arg=in:f32:{COUNT}", f"--arg=out:f32:{COUNT}", f"--arg=i32:{COUNT}"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    explained = subprocess.run([gpuwhy, "explain", "--json", saved], check=False,
                               stdout=subprocess.PIPE)
    return json.loads(explained.stdout)


def seconds_of(report: Any, kernel: str) -> float:
    return float(next(
        curve["details"]["sizes"][0]["seconds"]
        for curve in report["measurements"]
        if curve["id"] == "blocks.curve" and curve["params"]["kernel"] == kernel
    ))


def judgement_of(report: Any, kernel: str) -> str:
    for found in report["findings"]:
        if found["cause"] in CAUSES and found["summary"].startswith(kernel + " "):
            share = re.search(r"takes (\d+%|nearly all) of the kernel", " ".join(found["evidence"]))
            return f"{found['severity']:9}{share[1] if share else ''}"
    return "nothing"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuwhy")
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    every_kernel = re.findall(r"^KERNEL\((\w+)\)", SOURCE.read_text(), re.MULTILINE)
    print(f"{'':18}{'us':>7}{'mended':>8}{'saved':>7}  tune gives")
    for first in range(0, len(every_kernel), KERNELS_A_RUN):
        kernels = every_kernel[first:first + KERNELS_A_RUN]
        slow, mended = (
            report_of(options.gpuwhy, kernels, fixed, options.folder / f"{first}-{fixed}.json")
            for fixed in (0, 1)
        )
        for kernel in kernels:
            before, after = seconds_of(slow, kernel), seconds_of(mended, kernel)
            print(f"{kernel:18}{before * 1e6:7.0f}{after * 1e6:8.0f}{1 - after / before:7.0%}  "
                  f"{judgement_of(slow, kernel)}")


if __name__ == "__main__":
    main()
