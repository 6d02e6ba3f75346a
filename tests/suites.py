"""Small suites whose agents and scorers are shell commands."""

import json
from pathlib import Path


def write_suite(agent="cat", scorer="true", *, samples=1, top="", scoring="", arms=None, files=()):
    """`top` and `scoring` are further lines for the head of the file and for [scorer]."""
    lines = [f"samples = {samples}", top, "[scorer]", f"command = {json.dumps(scorer)}", scoring]
    for name, keys in (arms or {"raw": {}}).items():
        keys = {"command": agent} | keys
        lines += [f"[arms.{name}]", *(f"{key} = {json.dumps(v)}" for key, v in keys.items())]
    texts = {"suite.toml": "\n".join(lines), "tasks/a/prompt.md": "Say a.\n"}
    for name, text in (texts | {f"tasks/{n}": t for n, t in dict(files).items()}).items():
        path = Path("suite", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return "suite/suite.toml"


def logged(run):
    return [json.loads(line) for line in Path(f"runs/{run}.jsonl").read_text().splitlines()]
