"""Links between tasks and the rules that should fix them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from reviewer.errors import ReviewerError
from reviewer.model.events import Linked, RuleCommitted, Unlinked
from reviewer.model.reviews import TaskReview, replay
from reviewer.model.rules import LinkState, Rule
from reviewer.model.samples import Pin
from reviewer.review.tasks import OpenTask
from reviewer.review.workspace import Workspace
from reviewer.rules import links
from reviewer.rules.finder import Finder
from reviewer.rules.passages import Passage, line_range
from reviewer.rules.repository import Repository
from reviewer.store import events, verdicts
from reviewer.text import listing

__all__ = ["Finder", "Library", "LinkedRule", "Passage", "line_range"]


@dataclass
class LinkedRule:
    rule: Rule
    """As it was last linked."""
    state: LinkState | None
    """None where no clone of its repository is known on this machine."""
    now: Passage | None
    tasks: list[tuple[Pin, str]] = field(default_factory=list)


class Library:
    """The linked rules, and the clones on this machine that hold them."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @cached_property
    def _clones(self) -> list[Repository]:
        """Those used before, the latest first, and then those around us."""
        folders = [
            *map(Path, self._workspace.recall("clone")),
            Path(),
            self._workspace.db.path.parent,
        ]
        found: dict[Path, Repository] = {}
        for folder in folders:
            with suppress(ReviewerError):
                if folder.is_dir():
                    repository = Repository(folder)
                    found.setdefault(repository.folder, repository)
        return list(found.values())

    def add_clone(self, folder: Path) -> Repository:
        repository = Repository(folder.expanduser())
        self._workspace.remember("clone", str(repository.folder), None)
        self._clones[:] = [repository, *(c for c in self._clones if c.folder != repository.folder)]
        return repository

    def finder(self) -> Finder | None:
        return Finder(self._clones[0]) if self._clones else None

    def _locate(self, rule: Rule) -> tuple[Repository, links.Whereabouts] | None:
        for clone in self._clones:
            if not rule.repository or clone.root_commit == rule.repository:
                whereabouts = links.follow(clone, rule)
                if rule.repository or whereabouts.passage:
                    return clone, whereabouts
        return None

    def _reviews(self, *, only_uncommitted: bool = False) -> Iterator[tuple[Pin, str, TaskReview]]:
        db = self._workspace.db
        names = events.cause_names(db)
        for pin, task in verdicts.tasks_with_rules(db, only_uncommitted=only_uncommitted):
            yield pin, task, replay(events.of_task(db, pin, task), names)

    def rules(self) -> list[LinkedRule]:
        self.record_commits()
        found: dict[str, LinkedRule] = {}
        for pin, task, review in self._reviews():
            for rule in review.rules:
                if rule.id not in found:
                    located = self._locate(rule)
                    found[rule.id] = LinkedRule(rule, *(located[1] if located else (None, None)))
                found[rule.id].tasks.append((pin, task))
        return sorted(found.values(), key=lambda linked: linked.rule.address)

    def link(self, task: OpenTask, target: str, base: Path = Path()) -> Rule:
        """Link `FILE`, `FILE#HEADING` or `FILE:FROM-TO`. Linking again takes up an edit."""
        repository, passage = links.resolve(target, base)
        self.add_clone(repository.folder)
        rule = links.rule_at(repository, passage, self._known_id(repository, passage))
        earlier = {link: old for link, old in task.review.links.items() if old.id == rule.id}
        if rule not in earlier.values():
            task.record(Linked(**task.about, rule=rule, replaces=tuple(earlier)))
        return rule

    def _known_id(self, repository: Repository, passage: Passage) -> str | None:
        """A rule keeps its id when it is linked again after an edit or a move."""
        for linked in self.rules():
            is_here = linked.rule.repository in (repository.root_commit, "")
            if is_here and linked.now and linked.now.address == passage.address:
                return linked.rule.id
        return None

    def unlink(self, task: OpenTask, target: str | None) -> Rule:
        """Remove the link named by its rule's id or place, or the task's only one."""
        every = task.review.rules
        named = [rule for rule in every if target is None or _is_named(rule, target)]
        if not every:
            raise ReviewerError(f"{task.name} has no linked rule.")
        if len(named) != 1:
            choices = listing(f"{rule.id} ({rule.address})" for rule in every)
            raise ReviewerError(f"Name one of the rules linked to {task.name}: {choices}.")
        doomed = tuple(link for link, rule in task.review.links.items() if rule.id == named[0].id)
        task.record(Unlinked(**task.about, replaces=doomed))
        return named[0]

    def record_commits(self) -> None:
        """Give uncommitted links their commits, where they now have them."""
        for pin, task, review in list(self._reviews(only_uncommitted=True)):
            for link, rule in review.links.items():
                if rule.commit or not (located := self._locate(rule)):
                    continue
                clone, (_, now) = located
                if now and (commit := clone.commit_holding(now.path, rule.text)):
                    event = RuleCommitted(
                        **pin._asdict(),
                        task=task,
                        link=link,
                        repository=clone.root_commit,
                        commit=commit,
                    )
                    # Where nothing can be written, browsing goes on and a later look records it.
                    with suppress(ReviewerError):
                        self._workspace.journal.record(event)


def _is_named(rule: Rule, target: str) -> bool:
    places = (rule.address, rule.path)
    return target == rule.id or any(f"/{target}".endswith(f"/{place}") for place in places)
