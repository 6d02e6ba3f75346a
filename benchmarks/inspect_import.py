"""Time importing an Inspect log, beside a process that only reads it with Inspect itself.

Usage: python benchmarks/inspect_import.py PYTHON [SAMPLES]    (the default is 1,000 samples)

PYTHON is that of another environment, which has inspect-ai. Its mock model writes the log.
"""

import compileall
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

REVIEWER = Path(sys.executable).with_name("reviewer")
ROUNDS = 5

WRITE = """
import sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import match
from inspect_ai.solver import generate, system_message

def reply(messages, *_):
    output = ModelOutput.from_content("mock", f"{messages[-1].text} {'Let me see. ' * 60}So 4")
    output.usage = ModelUsage()  # or the mock would download a tokenizer to count with
    return output

sums = [Sample(f"What is {n} mod 7?", target=str(n % 7)) for n in range(int(sys.argv[2]) // 10)]
task = Task(sums, solver=[system_message("Be careful."), generate()], scorer=match(), epochs=10)
model = get_model("mockllm/model", custom_outputs=reply)
[log] = eval(task, model=model, log_dir=sys.argv[1], display="none", log_realtime=False)
assert log.status == "success", log.error
"""
READ = """
import sys
from inspect_ai.log import read_eval_log
assert len(read_eval_log(sys.argv[1]).samples) == int(sys.argv[2]) // 10 * 10
"""


def seconds(*command: object) -> float:
    started = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return time.perf_counter() - started


def main(python: str, samples: str = "1000") -> None:
    compileall.compile_dir(Path(__file__).parents[1] / "reviewer", quiet=1)  # as installing does
    with TemporaryDirectory() as folder:
        subprocess.run([python, "-c", WRITE, folder, samples], check=True)
        [log] = Path(folder).glob("*.eval")
        print(f"{int(samples):,} samples in {log.stat().st_size / 1e6:.1f} MB")
        rounds = [
            (
                seconds(python, "-c", READ, log, samples),
                seconds(REVIEWER, "import", log, "--db", Path(folder, f"{number}.db")),
            )
            for number in range(ROUNDS)
        ]
    theirs, ours = map(statistics.median, zip(*rounds, strict=True))
    print(f"read_eval_log: {theirs:.2f} s")
    print(f"reviewer import: {ours:.2f} s, {theirs / ours:.1f} times as fast (medians of {ROUNDS})")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) in (2, 3) else sys.exit(__doc__)
