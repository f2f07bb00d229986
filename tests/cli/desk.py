"""Runs many commands quickly, in a folder with fixtures/ at hand so that paths are relative."""

import subprocess

from fleets import write
from harness import FIXTURES, GPUWHY, environment
from simulated import SIMULATOR


class Desk:
    def __init__(self, folder, **links):
        self.folder = folder
        for name, target in {"fixtures": FIXTURES, **links}.items():
            (folder / name).symlink_to(target)

    def run(self, line, machine=None, program=GPUWHY, **variables):
        """On the simulated `machine`, if one is described. It leaves out the harness's schema
        validation, which takes far longer than the commands do."""
        machine_file = write(self.folder / "machine.json", machine) if machine else ""
        return subprocess.run(
            [SIMULATOR if machine else program, *line.split()], cwd=self.folder,
            env=environment(GPUWHY_MACHINE=machine_file, COLUMNS=80, **variables),
            stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8",
        )

    def read(self, file):
        return (self.folder / file).read_text(encoding="utf-8")
