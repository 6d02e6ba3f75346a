"""Time an import beside sqlite-utils, an append, and the waits of those who work meanwhile.

Usage: python benchmarks/importing.py [TASKS]    (ten samples a task; the default is 100,000 tasks)
"""

import json
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import make_log

from reviewer.core.logs import ImportOptions
from reviewer.core.screening import Confirmation
from reviewer.review.imports import import_logs
from reviewer.review.task import OpenTask
from reviewer.review.workspace import Workspace

BIN = Path(sys.executable).parent
ROUNDS = 5
"""The peer waits for the disk, so that one ratio says little."""


def start(*command: object) -> subprocess.Popen[bytes]:
    quiet = subprocess.DEVNULL
    return subprocess.Popen(list(map(str, command)), stdout=quiet, stderr=quiet)


def timed(*command: object) -> tuple[float, float, float]:
    """Return a command's seconds, its seconds of CPU and its peak megabytes."""
    started = time.perf_counter()
    _, status, usage = os.wait4(start(*command).pid, 0)
    assert status == 0, command
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def beside_peer(log: Path, database: Path) -> tuple[float, float]:
    """Import a log, and have sqlite-utils insert it into `peer.db`. Return both times."""
    ours, cpu, memory = timed(BIN / "reviewer", "import", log, "--db", database)
    peer = database.with_name("peer.db")
    theirs, their_cpu, _ = timed(BIN / "sqlite-utils", "insert", peer, "samples", log, "--nl")
    print(
        f"import: {ours:.1f} s ({cpu:.1f} s of CPU) in {memory:.0f} MB; "
        f"{ours / theirs:.2f}× the peer's {theirs:.1f} s ({their_cpu:.1f} s of CPU)"
    )
    return ours, theirs


def other_shapes(log: Path) -> None:
    """Time the same samples in logs that cost an import more, once each."""

    def rows() -> Iterator[dict]:
        with log.open() as file:
            yield from map(json.loads, file)

    rng, samples = random.Random(0), range(make_log.SAMPLES)
    shapes = {
        "every task once, then again": (r for n in samples for r in rows() if r["sample"] == n),
        "one sample a task": (r | {"task": f"task-{n}", "sample": 0} for n, r in enumerate(rows())),
        "with a cost, a temperature and metadata": (
            r
            | {"cost": rng.random(), "temperature": 0.7, "metadata": {"tokens": rng.randrange(999)}}
            for r in rows()
        ),
    }
    for name, shaped in shapes.items():
        with TemporaryDirectory() as fresh:
            with (other := Path(fresh) / "log.jsonl").open("w") as file:
                file.writelines(json.dumps(row) + "\n" for row in shaped)
            print(name, end=", ")
            beside_peer(other, Path(fresh) / "runs.db")


def appending(folder: Path) -> None:
    log, database = folder / "growing.jsonl", folder / "growing.db"
    make_log.write(log, 5_000)

    def cpu_seconds() -> float:
        started = time.process_time()
        import_logs(database, [log], ImportOptions())
        return time.process_time() - started

    first, later = cpu_seconds(), []
    for number in range(9):
        row = {"run": "bench", "model": "synthetic", "task": f"task-{number}", "passed": False}
        with log.open("a") as file:
            print(json.dumps(row), file=file)
        later.append(cpu_seconds())
    print(f"50,000 rows: {first:.2f} s of CPU; one more: {statistics.median(later):.3f} s")


def waits(log: Path, database: Path) -> None:
    """Open a task and decide one, each ten times a second, while the log is imported."""
    make_log.write(small := database.with_name("small.jsonl"), 100)
    import_logs(database, [small], ImportOptions(run="earlier"))
    process = start(BIN / "reviewer", "import", log, "--db", database)

    def work(decides: bool) -> list[float]:
        seconds: list[float] = []
        with Workspace(database, "bench") as workspace:
            pin = workspace.pin("earlier")
            while process.poll() is None:
                time.sleep(0.1)
                started = time.perf_counter()
                task = OpenTask(workspace, pin, f"task-{len(seconds) % 100}")
                if decides:
                    task.decide(Confirmation.TOO_FEW)
                seconds.append(time.perf_counter() - started)
        return seconds

    with ThreadPoolExecutor() as threads:
        for name, seconds in zip(("read", "decide"), threads.map(work, (False, True)), strict=True):
            middle, longest = statistics.median(seconds), max(seconds)
            print(
                f"{name} meanwhile, {len(seconds)} times: {middle:.3f} s, at most {longest:.2f} s"
            )
    assert process.returncode == 0


def main(tasks: int) -> None:
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        appending(folder)
        make_log.write(log := folder / "bench.jsonl", tasks)
        ratios = []
        for _ in range(ROUNDS):
            with TemporaryDirectory() as fresh:
                ours, theirs = beside_peer(log, Path(fresh) / "runs.db")
            ratios.append(ours / theirs)
        print(f"median: {statistics.median(ratios):.2f}×")
        waits(log, folder / "busy.db")
        other_shapes(log)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
