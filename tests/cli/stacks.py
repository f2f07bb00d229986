"""What the tests of stacks share: the interpreters, a compiler, and the programs' marked lines."""

import subprocess
from collections import namedtuple
from pathlib import Path

import pytest
from harness import ROOT

PROGRAMS = ROOT / "tests" / "stacks"
VERSIONS = ["3.9", "3.10", "3.11", "3.12", "3.13", "3.13t", "3.14", "3.14t"]
SYSTEM_PYTHON = Path("/usr/bin/python3")

Frame = namedtuple("Frame", "file function line library")


def conda_folder(version):
    folder = ROOT / ".deps" / f"python{version}"
    if not (folder / "bin" / "python").exists():
        pytest.skip("scripts/fetch-pythons fetches this Python")
    return folder.resolve()


def compile_c(output, *arguments, source=None, compiler="cc"):
    given = ["-x", "c", "-", "-x", "none"] if source else []
    command = [compiler, "-o", output, *given, *arguments]
    subprocess.run(command, input=source, text=True, check=True)
    return output


def line_of(path, mark):
    (number,) = [n for n, line in enumerate(path.read_text().splitlines(), 1) if mark in line]
    return number


def place(frames):
    return next((frame for frame in frames if not frame.library), None)
