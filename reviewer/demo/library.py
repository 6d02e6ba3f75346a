"""The demo's skill library, as a git repository with the same commit ids on every machine."""

import os
from pathlib import Path

import git

_TEXTS = Path(__file__).parent / "library"
_FILE = "CLAUDE.md"
_COMMITS = (
    ("rules.md", "Start the skill library", "2026-01-05T09:00:00+0000"),
    ("parse-wide.md", "Add a rule: parse wide, then check the range", "2026-01-06T09:00:00+0000"),
)
# Git reads the user's ignore and attributes files even when it reads no config.
_SETTINGS = [f"core.{name}={os.devnull}" for name in ("excludesFile", "attributesFile")]


def build(folder: Path) -> tuple[str, str]:
    """Make the repository in the new `folder`; return the commits before and with the rule."""
    folder.mkdir(parents=True)
    repo = git.Git(folder)
    repo.set_persistent_git_options(c=_SETTINGS)
    repo.update_environment(
        GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1", GIT_ATTR_NOSYSTEM="1"
    )
    # GitPython can add to the environment but not take from it, and an inherited GIT_DIR would
    # send these commits to another repository.
    inherited = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("GIT_")}
    try:
        repo.init(template="", object_format="sha1", initial_branch="main")  # no template, no hooks
        texts, commits = [], []
        for source, subject, date in _COMMITS:
            texts.append((_TEXTS / source).read_text(encoding="utf-8"))
            (folder / _FILE).write_text("\n".join(texts), encoding="utf-8", newline="\n")
            who = {"NAME": "reviewer demo", "EMAIL": "demo@example.invalid", "DATE": date}
            env = {f"GIT_{role}_{key}": who[key] for role in ("AUTHOR", "COMMITTER") for key in who}
            repo.add(_FILE)
            repo.commit(message=subject, env=env)
            commits.append(repo.rev_parse("HEAD"))
    finally:
        os.environ.update(inherited)
    return commits[0], commits[1]
