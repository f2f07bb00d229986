"""Text on terminals of less than 80 columns, and limits that are exceeded."""

import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import termios
from collections import Counter

import pytest
from harness import FIXTURES, GPUWHY, environment, gpuwhy
from released import REPORTS
from simulated import simulate

SAVED = sorted(REPORTS.glob("*.json"))
RECORDED = [
    FIXTURES / "studies" / "h200.json",
    FIXTURES / "run" / "pageable.json",
    FIXTURES / "tune" / "h200.json",
    FIXTURES / "pastes" / "p2p-slow-gpu.txt",
]
SIMULATED = {
    "server": ("pcie-server", "check"),
    "deep": ("a100", "check", "--deep=60"),
    "named": ("a100", "bench", "bandwidth", "copies", "sustained"),
    "peers": ("v100-mesh", "bench", "peer", "contention", "ring", "together"),
    "mesh": ("v100-mesh", "topo"),
}
# What may run past the edge: one long word, or a command to copy.
WHOLE = re.compile(r"[^`]{0,20}`[^`]*`\S*|\s*(\S+\s+)?\S{25,}|  GPUs? \S+: numactl .*|  \w+=.*")


def on_terminal(columns, *arguments, **variables):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    settings = environment(**{"TERM": "xterm", "COLUMNS": "", **variables})
    process = subprocess.Popen([GPUWHY, *arguments], stdout=terminal, env=settings)
    os.close(terminal)
    output = b""
    try:
        while chunk := os.read(screen, 65536):
            output += chunk
    except OSError:  # Linux reports the end of a terminal's output as an error.
        pass
    os.close(screen)
    assert process.wait() in (0, 1, 3)
    return re.sub(r"\033\[\d+m|\r", "", output.decode())


def figures(text):
    """The numbers of a text, but for those on the axes of its charts."""
    text = re.sub(r".*└─.*\n.*\n", "", re.sub(r".*└▲.*\n.*\n", "", text))
    return Counter(re.findall(r"\d[\d,.]*\d|\d", text))


def assert_fits(*arguments):
    wide = gpuwhy(*arguments).stdout
    assert on_terminal(80, *arguments) == wide
    for columns in (40, 60, 72):
        narrow = on_terminal(columns, *arguments)
        too_long = [line for line in narrow.splitlines() if len(line) > columns]
        assert not [line for line in too_long if not WHOLE.fullmatch(line)]
        assert not figures(wide) - figures(narrow)
        for command in re.findall(r"`[^`]+`|numactl -C .*|CUDA_VISIBLE_DEVICES=\S+", wide):
            assert " ".join(command.split()) in narrow


@pytest.mark.parametrize("path", SAVED + RECORDED, ids=lambda path: path.name)
def test_saved_reports_fit(path):
    assert_fits("explain", path)


@pytest.mark.parametrize("kind", SIMULATED)
def test_simulated_reports_fit(kind, tmp_path):
    simulate(*SIMULATED[kind], "--save", tmp_path / "report.json")
    assert_fits("explain", tmp_path / "report.json")


def test_comparisons_fit(tmp_path):
    for card in ("a100", "h100"):
        simulate(card, "check", "--save", tmp_path / f"{card}.json", name=card)
    assert_fits("compare", tmp_path / "a100.json", tmp_path / "h100.json")


@pytest.mark.parametrize(
    "arguments", [["causes"], ["causes", "thermal-slowdown"], ["bench", "--list"]]
)
def test_lists_fit(arguments):
    assert_fits(*arguments)


def test_columns_counts_only_on_a_terminal():
    assert on_terminal(120, "causes", COLUMNS=50) == on_terminal(50, "causes")
    assert on_terminal(50, "causes", COLUMNS="many") == on_terminal(50, "causes")
    assert on_terminal(10, "causes") == on_terminal(40, "causes")
    assert on_terminal(50, "causes") != on_terminal(200, "causes")
    assert gpuwhy("causes", env={"COLUMNS": 50}).stdout == on_terminal(200, "causes")


@pytest.mark.parametrize("arguments", [["check"], ["bench", "bandwidth"]])
@pytest.mark.parametrize("share", [0.9, 1.16])
def test_text_and_page_agree_on_a_limit_that_is_exceeded(tmp_path, arguments, share):
    report = json.loads(simulate("a100", *arguments, "--json").stdout)
    for figure in report["measurements"]:
        if figure["id"] == "memory.copy":
            figure["value"], limit = share * figure["limit"], f"{figure['limit']:,.0f}"
    page = tmp_path / "page.html"
    text = gpuwhy("explain", "-", "--html", page, stdin=json.dumps(report)).stdout
    line = re.search(r"^  (GPU 0  )?memory[ .]copy .*", text, re.MULTILINE)[0]
    row = re.search("<th scope=row>memory copy .*", page.read_text())[0]
    for shown, whole in ((line, text), (row, page.read_text())):
        assert limit in shown and "116%" not in shown
        assert ("limit exceeded" in shown) == ("can exceed a limit" in whole) == (share > 1)
        assert ("90%" in shown) == (share < 1)
