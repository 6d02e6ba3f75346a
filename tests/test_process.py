import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import suite, write_log
from terminal import COMMAND, Terminal

LEAVE_ALTERNATE_SCREEN = b"\x1b[?1049l"


def run(*args):
    return subprocess.run(
        [COMMAND, *args], capture_output=True, text=True, stdin=subprocess.DEVNULL
    )


@pytest.mark.parametrize(
    ("args", "wanted"),
    [
        (["log.jsonl"], "needs a terminal"),
        (["import", "absent\x1bc.jsonl"], "absent\\x1bc.jsonl"),
        (["scren"], "Did you mean screen?"),
        (["--db", "log.jsonl", "runs"], "not a database"),
    ],
)
def test_bad_input_is_one_line_and_status_2(args, wanted):
    write_log(suite())
    done = run(*args)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert wanted in done.stderr
    assert not Path("runs.db").exists()


def test_a_log_opens_in_one_step_and_a_kill_loses_nothing(reviewer):
    with Terminal(write_log(suite())) as terminal:
        terminal.wait_for("worst first")
        assert "7 passes, 9 fails" in terminal.text
        terminal.send("\rtsno cap\r")
        terminal.wait_for("tight: zeroable")
    assert [row["decision"] for row in reviewer.json("decisions")] == ["remeasure", "zeroable"]
    with Terminal("runs.db") as terminal:
        terminal.wait_for("answer 1 to scattered")
        terminal.send("q")
        assert terminal.wait() == 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_signals_restore_the_terminal(number):
    with Terminal(write_log(suite())) as terminal:
        terminal.wait_for("worst first")
        terminal.process.send_signal(number)
        terminal.wait()
        assert LEAVE_ALTERNATE_SCREEN in terminal.output


def test_it_exits_when_the_terminal_goes_away():
    with Terminal(write_log(suite())) as terminal:
        terminal.wait_for("worst first")
        terminal.hang_up()
        assert terminal.wait() is not None


def test_the_pager_gets_the_pane():
    with Terminal(write_log(suite()), "--task", "tight", PAGER="cat > paged.txt") as terminal:
        terminal.wait_for("answer 0")
        terminal.send("o")
        terminal.wait_until(lambda: terminal.output.count(b"\x1b[?1049h") == 2)
        terminal.send("q")
        assert terminal.wait() == 0
    assert Path("paged.txt").read_text() == "answer 0 to tight"


def test_browsing_loads_no_heavy_library(reviewer):
    reviewer("import", write_log(suite()))
    reviewer("decide", "tight", "shared")
    script = """
import sys, pathlib, fractions
import reviewer.cli.main, reviewer.cli.opening, reviewer.tui.terminal as terminal
from reviewer.tui.queue_page import starter
from reviewer.review import places, workspace
opened = workspace.Workspace(pathlib.Path("runs.db"))
start = starter(places.starting_place(opened, []), fractions.Fraction(1, 10))
terminal.ReviewerApp(opened, start).shell.draw(80, 24)
print({"numpy", "scipy", "git", "pydantic", "sqlite_utils"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
