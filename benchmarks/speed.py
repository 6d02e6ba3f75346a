"""Time the app on a large database in a real pseudo-terminal, beside the smallest Textual app.

Usage: python benchmarks/speed.py [TASKS]    (ten samples a task; the default is 100,000 tasks)
"""

import compileall
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import make_log

TOOLS = Path(__file__).resolve().parents[2] / "shared" / "tools"
REVIEWER = str(Path(sys.executable).with_name("reviewer"))
ROUNDS = 9


def main(tasks: int) -> None:
    if not TOOLS.is_dir():
        sys.exit("Skipped: ptybench.py and floor_app.py are in ../shared/tools, which is absent.")
    sys.path.append(str(TOOLS))
    from ptybench import measure

    compileall.compile_dir(Path(__file__).parents[1] / "reviewer", quiet=1)  # as installing does
    with TemporaryDirectory() as folder:
        log, database = Path(folder, "bench.jsonl"), str(Path(folder, "runs.db"))
        make_log.write(log, tasks)
        started = time.perf_counter()
        subprocess.run([REVIEWER, "import", log, "--db", database], check=True)
        print(f"import: {time.perf_counter() - started:.1f} s")
        programs = {
            "floor": ([sys.executable, str(TOOLS / "floor_app.py")], "FLOOR READY"),
            "reviewer": ([REVIEWER, database], "task-"),
        }
        times: dict[str, list[float]] = {name: [] for name in programs}
        for _ in range(ROUNDS):
            for name, (command, text) in programs.items():
                times[name].append(measure(command, text, quit_keys=["q"])[0]["first_screen_s"])
    floor, ours = (statistics.median(each) for each in times.values())
    print(f"first paint: {ours:.3f} s, {ours / floor:.2f}× the floor's {floor:.3f} s")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
