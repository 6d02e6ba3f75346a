"""A git repository that holds rules."""

import os
import re
from functools import cached_property
from pathlib import Path

from reviewer.errors import ReviewerError

os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")  # a missing git is reported when it is run
import git

LARGEST_RULE_FILE = 2**20
_COMMIT = re.compile(r"[0-9a-f]{7,64}")  # a revision from a log must never be taken for an option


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
        except (git.GitCommandError, ValueError, OSError):  # a NUL in an argument, or a huge one
            return None
        return os.fsdecode(output)

    @cached_property
    def root_commit(self) -> str:
        """The same in every clone. Empty while there is no commit."""
        return self.run("rev-list", "--max-parents=0", "--first-parent", "HEAD", "--") or ""

    @cached_property
    def is_shallow(self) -> bool:
        """A shallow clone, as CI makes, does not have the real root commit."""
        return self.run("rev-parse", "--is-shallow-repository") == "true"

    def has_in_history(self, commit: str) -> bool:
        return (
            bool(_COMMIT.fullmatch(commit))
            and self.run("merge-base", "--is-ancestor", commit, "HEAD") is not None
        )

    def held_at(self, commit: str, text: str) -> bool | None:
        """Tell whether any file held a text at a commit. None if the commit is not here."""
        if (
            not _COMMIT.fullmatch(commit)
            or self.run("cat-file", "-e", f"{commit}^{{commit}}") is None
        ):
            return None
        found = (
            self.run("grep", "-l", "-z", "-F", "-I", "-e", _longest_lines(text)[0], commit) or ""
        )
        return any(text in self._blob(name) for name in found.split("\0") if name)

    def last_holding(self, text: str) -> str:
        """Return the latest commit in which some file held a text, or "" if none did."""
        if self.held_at(head := self.run("rev-parse", "HEAD") or "", text):
            return head
        return (self.run("log", "-1", "--format=%P", f"-S{text}") or "").partition(" ")[0]

    def _blob(self, name: str) -> str:
        blob = os.fsencode(self.run("cat-file", "blob", name) or "")
        return blob.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")

    def history(self, path: str) -> list[str]:
        """Return a file's latest commits, a line each."""
        log = self.run("log", "--follow", "-8", "--format=%h %as %s", "--", path)
        return log.splitlines() if log else []

    def commit_alone(self, path: str, message: str) -> None:
        """Commit one file, and leave whatever else is staged as it is."""
        try:
            for command in (["add"], ["commit", "--only", "-m", message]):
                self._git.execute(["git", "--literal-pathspecs", *command, "--", path])
        except git.GitCommandError as error:
            said = " ".join(f"{error.stderr} {error.stdout}".split())
            raise ReviewerError(
                f"{path} is written and linked, but git did not commit it: {said}"
            ) from error

    def files(self) -> list[str]:
        listed = self.run("ls-files", "-z", "--cached", "--others", "--exclude-standard") or ""
        return sorted(set(filter(None, listed.split("\0"))))

    def files_sharing(self, text: str) -> list[str]:
        """Return the files of the working tree that have any of a text's most telling lines."""
        patterns = [word for line in _longest_lines(text) for word in ("-e", line)]
        found = self.run("grep", "-l", "-z", "-F", "-I", "--untracked", *patterns) or ""
        return list(filter(None, found.split("\0")))

    def read(self, path: str) -> str | None:
        """Return a text file of the working tree. None if it is absent, large or outside."""
        try:
            file = (self.folder / path).resolve()
            if not file.is_relative_to(self.folder) or not file.is_file():
                return None
            if ".git" in file.relative_to(self.folder).parts:  # its config can hold a password
                return None
            if file.stat().st_size > LARGEST_RULE_FILE:
                return None
            text = file.read_text(encoding="utf-8-sig", errors="replace")
        except (OSError, ValueError, RuntimeError):
            return None
        return None if "\0" in text else text

    def commit_holding(self, path: str, text: str) -> str | None:
        """Return the last commit to change a file, provided that the file then held `text`."""
        commit = self.run("rev-list", "-1", "HEAD", "--", path)
        return commit if commit and text in self._blob(f"{commit}:{path}") else None


def _longest_lines(text: str) -> list[str]:
    lines = [line.strip()[:200] for line in text.split("\n")]
    return list(filter(None, [*sorted(lines, key=len, reverse=True)[:4], lines[0]])) or [text]
