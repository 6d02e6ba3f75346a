"""Time the app on a large database in a real pseudo-terminal, beside its peers.

Usage: python benchmarks/speed.py [TASKS]    (ten samples a task; the default is 100,000 tasks)
"""

import compileall
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import make_log
import stopwatch
from importing import beside_peer, timed
from stopwatch import BIN, Press, Terminal, percentile

from reviewer.core.queries import parse_query
from reviewer.core.screening import Confirmation
from reviewer.core.summaries import QueueOrder
from reviewer.review.search import Search
from reviewer.review.task import OpenTask
from reviewer.review.workspace import Workspace

REPEATS = 20
# What is timed, the keys that lead up to it, the timed key, and the keys that lead back.
ACTIONS = [
    ("open a task", "j", "enter", "escape"),
    ("step to a sample", "j enter", "right", "escape"),
    ("decide", "n enter enter enter", "t", "escape"),
    ("filter", "/ 1", "7", "escape"),
]
# Each query, and what grep is given for it.
SEARCHES = {
    "indexerror": "indexerror",
    "nowhere": "nowhere",
    'indexerror "line 5" -test_0': "indexerror",
    r"scorer:/assert \d == /": "assert [0-9] == ",
}


def build(folder: Path, tasks: int) -> tuple[Path, float]:
    """Import a log, beside sqlite-utils, and decide a tenth of its tasks."""
    folder.mkdir()
    log, database = folder / "bench.jsonl", folder / "runs.db"
    make_log.write(log, tasks)
    ours, _ = beside_peer(log, database)
    searches(database, log)
    one_more_run(database)
    log.unlink()
    with Workspace(database, "bench") as workspace:
        workspace.db.execute("PRAGMA synchronous = OFF")
        pin = workspace.pin(None)
        for number in range(0, tasks, 10):
            OpenTask(workspace, pin, f"task-{number}").decide(Confirmation.TOO_FEW)
    return database, ours


def searches(database: Path, log: Path) -> None:
    """Time the first hits and the full count, as the app gets them, beside `grep -ci`."""
    for text, word in SEARCHES.items():
        started = time.perf_counter()
        # Into a pipe, since grep stops at the first hit if its output goes nowhere.
        subprocess.run(["grep", "-ci", word, log], stdout=subprocess.PIPE, check=False)
        theirs = time.perf_counter() - started
        with Workspace(database, "bench") as workspace:
            search, started, first = Search(workspace, parse_query(text), None), time.time(), ""
            search.start(lambda: None)
            while not search.is_done:
                time.sleep(0.01)
                if search.hits and not first:
                    first = f"the first in {time.time() - started:.2f} s, "
            ours = time.time() - started
        print(
            f"search {text}: {len(search.hits):,} hits, {first}"
            f"all in {ours:.1f} s; {ours / theirs:.1f}× grep's {theirs:.2f} s"
        )


def one_more_run(database: Path) -> None:
    """Import 1,000 samples into a copy of the database, and into none."""
    log, copy = database.with_name("more.jsonl"), database.with_name("copy.db")
    make_log.write(log, 100)
    shutil.copy(database, copy)
    os.sync()
    seconds = []
    for _ in range(2):
        seconds.append(timed(BIN / "reviewer", "import", log, "--run", "more", "--db", copy)[0])
        copy.unlink()
    print("one more run: {:.1f} s; into a new database, {:.1f} s".format(*seconds))


def first_paints(database: Path) -> None:
    programs: dict[str, tuple[object, ...]] = {"reviewer": (BIN / "reviewer", database)}
    if (BIN / "vd").exists() and (peer := database.with_name("peer.db")).exists():
        programs["VisiData"] = (BIN / "vd", "-N", peer, "+:samples::")
    stopwatch.first_paints("task-", programs)


def open_app(database: Path) -> Terminal:
    app = Terminal(BIN / "reviewer", database)
    app.wait_for("worst first")
    app.settle(1.5, 10)
    return app


def repeat(app: Terminal, before: str, key: str, after: str) -> list[Press]:
    presses = []
    for _ in range(REPEATS):
        app.type(before, 0.04)
        presses.append(app.press(key))
        app.type(after, 0.25)
    return presses


def report(name: str, presses: list[Press], unit: float) -> None:
    took = percentile(presses, 0.95)
    print(f"{name}: {took:.0f} ms at p95, {took / unit:.0f}× the floor's key")


def report_filled(name: str, presses: list[Press], unit: float) -> None:
    """For a key that shows the real first screen, and then works out the rest of a long list."""
    first, last = (percentile(presses, 0.95, is_first=each) for each in (True, False))
    print(
        f"{name}: first screen in {first:.0f} ms at p95, {first / unit:.0f}× the floor's key; "
        f"whole list in {last:.0f} ms, {last / unit:.0f}×"
    )


def keys(database: Path) -> float:
    """Work while suggestions are being made, and return the time of the floor's key."""
    unit = stopwatch.floor_key()
    app = open_app(database)
    moves = app.type("g j*15 k*15")[1:]
    took, size = percentile(moves, 0.5), statistics.median(press.size for press in moves)
    print(
        f"cursor key: {took:.1f} ms, {took / unit:.1f}× the floor's {unit:.1f} ms; {size:.0f} bytes"
    )
    for name, *steps in ACTIONS:
        report(name, repeat(app, *steps), unit)
    app.type("g enter J*50", 0.01)
    early = app.megabytes("VmRSS")
    app.type("J*500 escape", 0.01)
    growth = app.megabytes("VmRSS") - early
    print(f"memory: {app.megabytes('VmHWM'):.0f} MB; {growth:+.1f} over 500 tasks")
    app.close()
    return unit


def with_all_suggestions(database: Path, unit: float) -> None:
    """Ranking by gain is slowest now, and nothing is left to do between keys."""
    timed(BIN / "reviewer", "causes", "--db", database)  # completes the suggestions
    app = open_app(database)
    app.rest()
    sent, used = len(app.output), app.cpu_seconds()
    app.settle(10, 20)
    print(f"idle 10 s: {len(app.output) - sent} bytes, {app.cpu_seconds() - used:.2f} s CPU")
    by_gain, otherwise = [], []
    for _ in range(REPEATS):
        by_gain.append(app.press_for("o", QueueOrder.GAIN))  # named under its rows
        otherwise += [app.press("o") for _ in range(3)]
    report_filled("sort by gain", by_gain, unit)
    report("sort otherwise", otherwise, unit)
    app.press_and_rest("o")
    report("decide, in the order by gain", repeat(app, "n enter enter enter", "t", "escape"), unit)
    causes = []
    for _ in range(REPEATS):
        app.type("n enter enter enter t escape", 0.25)  # so that nothing counted before will do
        causes.append(app.press_for("c", "Would fix"))
        app.type("escape")
    report_filled("open the causes", causes, unit)
    app.close()


def huge_samples(folder: Path) -> None:
    make_log.write_extremes(folder / "extremes.jsonl")
    timed(BIN / "reviewer", "import", folder / "extremes.jsonl", "--db", folder / "extremes.db")
    app = open_app(folder / "extremes.db")
    for name in sorted(make_log.EXTREMES):
        app.settle(2, 10)
        press = app.press("enter")
        print(f"open {name}: {press.last_ms:.0f} ms")
        app.type("escape j", 0.3)
    app.close()


def main(tasks: int) -> None:
    compileall.compile_dir(Path(__file__).parents[1] / "reviewer", quiet=1)  # as installing does
    with TemporaryDirectory() as temporary:
        imports = []
        for size in (tasks // 10, tasks):
            print(
                f"\n{size:,} tasks, {size * make_log.SAMPLES:,} samples, {size // 10:,} decisions"
            )
            database, seconds = build(Path(temporary, str(size)), size)
            imports.append(seconds)
            first_paints(database)
            with_all_suggestions(database, keys(database))
        print(f"\nten times the data: import {imports[1] / imports[0]:.1f}× slower")
        huge_samples(Path(temporary))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
