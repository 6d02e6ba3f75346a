"""The clones on this machine in which linked rules may lie."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from reviewer.errors import ReviewerError
from reviewer.model.rules import Rule
from reviewer.review.workspace import Workspace
from reviewer.rules import links
from reviewer.rules.repository import Repository

_MOST_NEIGHBOURS = 40


class Clones:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @cached_property
    def known(self) -> list[Repository]:
        """Those used before, the latest first, and then those that we are in."""
        remembered = map(Path, self._workspace.recall("clone"))
        return _repositories([*remembered, Path(), self._workspace.db.path.parent])

    @cached_property
    def _neighbours(self) -> list[Repository]:
        """A colleague's clone usually lies within or beside the folder of the reviews."""
        home = self._workspace.db.path.resolve().parent
        marks = [*sorted(home.glob("*/.git")), *sorted(home.parent.glob("*/.git"))]
        return _repositories([mark.parent for mark in marks[:_MOST_NEIGHBOURS]])

    def _searched(self) -> Iterator[Repository]:
        yield from self.known
        yield from self._neighbours

    def add(self, folder: Path) -> Repository:
        repository = Repository(folder.expanduser())
        self._workspace.remember("clone", str(repository.folder), None)
        self.known[:] = [repository, *(c for c in self.known if c.folder != repository.folder)]
        return repository

    def locate(self, rule: Rule) -> tuple[Repository, links.Whereabouts] | None:
        for clone in self._searched():
            if rule.repository and clone.root_commit == rule.repository:
                return clone, links.follow(clone, rule)
        # A shallow clone or a rewritten history has another root, so there the text must vouch.
        followed = [(clone, links.follow(clone, rule)) for clone in self.known]
        found = [each for each in followed if each[1].passage and each[1].passage.text == rule.text]
        return next(iter(found or [each for each in followed if each[0].is_shallow]), None)


def _repositories(folders: list[Path]) -> list[Repository]:
    found: dict[Path, Repository] = {}
    for folder in folders:
        with suppress(ReviewerError, OSError):
            if folder.is_dir():
                repository = Repository(folder)
                found.setdefault(repository.folder, repository)
    return list(found.values())
