"""A git repository that holds rules."""

import os
from functools import cached_property
from pathlib import Path

from reviewer.errors import ReviewerError

os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")  # a missing git is reported when it is run
import git

LARGEST_RULE_FILE = 2**20


class Repository:
    """Runs git's own commands, which unlike GitPython's objects work on every repository."""

    def __init__(self, inside: Path) -> None:
        folder = inside if inside.is_dir() else inside.parent
        if not folder.is_dir():
            raise ReviewerError(f"There is no folder {folder}. Check the path.")
        self._git = git.Git(folder)
        if not (top := self.run("rev-parse", "--show-toplevel")):
            raise ReviewerError(
                f"{inside} is not in a git repository. A rule is linked by its commit, "
                "so run `git init` in its folder first."
            )
        self.folder = Path(top).resolve()
        self._git = git.Git(self.folder)

    def run(self, *arguments: str) -> str | None:
        """Return what a git command printed, or None if it failed."""
        command = ["git", "--literal-pathspecs", *arguments]
        try:
            output = self._git.execute(command, stdout_as_string=False, with_extended_output=False)
        except git.GitCommandNotFound as error:
            raise ReviewerError("Rules need git. Install it, or put it on the PATH.") from error
        except git.GitCommandError:
            return None
        return os.fsdecode(output)

    @cached_property
    def root_commit(self) -> str:
        """The same in every clone. Empty while there is no commit."""
        return self.run("rev-list", "--max-parents=0", "--first-parent", "HEAD", "--") or ""

    def files(self) -> list[str]:
        listed = self.run("ls-files", "-z", "--cached", "--others", "--exclude-standard") or ""
        return sorted(set(filter(None, listed.split("\0"))))

    def files_holding(self, line: str) -> list[str]:
        found = self.run("grep", "-l", "-z", "-F", "-I", "--untracked", "-e", line) or ""
        return list(filter(None, found.split("\0")))

    def read(self, path: str) -> str | None:
        """Return a text file of the working tree. None if it is absent, large or outside."""
        try:
            file = (self.folder / path).resolve()
            if not file.is_relative_to(self.folder) or not file.is_file():
                return None
            if file.stat().st_size > LARGEST_RULE_FILE:
                return None
            text = file.read_text(encoding="utf-8-sig", errors="replace")
        except (OSError, ValueError, RuntimeError):
            return None
        return None if "\0" in text else text

    def commit_holding(self, path: str, text: str) -> str | None:
        """Return the last commit to change a file, provided that the file then held `text`."""
        if "\0" in path or not (commit := self.run("rev-list", "-1", "HEAD", "--", path)):
            return None
        blob = os.fsencode(self.run("cat-file", "blob", f"{commit}:{path}") or "")
        committed = blob.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
        return commit if text in committed else None
