"""Links between tasks and the rules that should fix them."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import unified_diff
from functools import cached_property
from pathlib import Path

from reviewer.errors import ReviewerError
from reviewer.model.events import Linked, RuleCommitted, Unlinked
from reviewer.model.reviews import TaskReview, replay
from reviewer.model.rules import LOADED, Flag, LinkState, Rule, RuleStatus, mark
from reviewer.model.samples import Pin
from reviewer.model.summaries import ArmSummary
from reviewer.review.assessing import Assessment, assess
from reviewer.review.clones import Clones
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
    workspace: Workspace
    rule: Rule
    """As it was last linked."""
    clone: Repository | None = None
    state: LinkState | None = None
    """None where no clone of its repository is known on this machine."""
    now: Passage | None = None
    tasks: list[tuple[Pin, str]] = field(default_factory=list)

    @cached_property
    def commit(self) -> str | None:
        """The linked commit, or after a rebase or a squash merge the one that took its place."""
        linked = self.rule.commit
        if not (linked and self.clone and self.now) or self.clone.has_in_history(linked):
            return linked
        return self.clone.commit_holding(self.now.path, self.now.text) or linked

    @cached_property
    def assessment(self) -> Assessment:
        return assess(self.workspace, self.tasks, self.is_loaded)

    @property
    def texts(self) -> set[str]:
        """As it was linked, and as it is now."""
        return {self.rule.text, (self.now or self.rule).text}

    def is_loaded(self, arm: ArmSummary) -> bool | None:
        commits = arm.recorded("library_commit")
        if len(commits) != 1:
            return None if commits else False
        held = {text: self._held(arm, commits[0], text) for text in self.texts}
        return any(held.values()) or held[self.rule.text]

    def _held(self, arm: ArmSummary, commit: str, text: str) -> bool | None:
        if noted := arm.constants.get(f"{LOADED}.{mark(text)}"):
            return noted == "true"
        is_linked = len(commit) >= 7 and (self.rule.commit or "").startswith(commit)
        if is_linked and text == self.rule.text:
            return True
        return self.clone.held_at(commit, text) if self.clone else None

    @property
    def history(self) -> list[str]:
        return self.clone.history((self.now or self.rule).path) if self.clone else []

    @property
    def edit(self) -> str:
        """How it has been edited, as a unified diff."""
        texts = (self.rule.text.split("\n"), (self.now or self.rule).text.split("\n"))
        return "\n".join(unified_diff(*texts, "linked", "now", lineterm=""))


class Library:
    """The rules that are linked."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.clones = Clones(workspace)

    def finder(self) -> Finder | None:
        return Finder(self.clones.known[0]) if self.clones.known else None

    def _reviews(self, tasks: list[tuple[Pin, str]]) -> Iterator[tuple[Pin, str, TaskReview]]:
        db = self._workspace.db
        names = events.cause_names(db)
        for pin, task in tasks:
            yield pin, task, replay(events.of_task(db, pin, task), names)

    def rules(self) -> list[LinkedRule]:
        return self._rules_of(verdicts.tasks_with_rules(self._workspace.db))

    def every_rule(self) -> list[LinkedRule]:
        """Include those of runs that are not imported here, as in CI. Their state needs no log."""
        made = events.of_type(self._workspace.db, "link")
        return self._rules_of(sorted({(e.pin, e.task) for e in made if isinstance(e, Linked)}))

    def _rules_of(self, linked: list[tuple[Pin, str]]) -> list[LinkedRule]:
        self._record_commits()
        latest: dict[str, tuple[int, Rule]] = {}
        tasks: dict[str, list[tuple[Pin, str]]] = defaultdict(list)
        for pin, task, review in self._reviews(linked):
            for link, rule in review.links.items():
                order = event.order if (event := events.find(self._workspace.db, link)) else 0
                if order >= latest.get(rule.id, (0, rule))[0]:
                    latest[rule.id] = (order, rule)
                tasks[rule.id] += [(pin, task)] * ((pin, task) not in tasks[rule.id])
        found = []
        for _, rule in latest.values():
            clone, (state, now) = self.clones.locate(rule) or (None, (None, None))
            found.append(LinkedRule(self._workspace, rule, clone, state, now, tasks[rule.id]))
        return sorted(found, key=lambda linked: linked.rule.address)

    def refresh(self) -> list[LinkedRule]:
        """Assess every rule, and flag the tasks that this bears on."""
        rules = self.rules()
        zeroable = set(verdicts.zeroable_with_rules(self._workspace.db))
        flags = set()
        for linked in rules:
            flags |= {(*miss, Flag.RECURRENCE) for miss in linked.assessment.recurrences}
            if linked.assessment.status is RuleStatus.INEFFECTIVE:
                flags |= {(*miss, Flag.RECHECK) for miss in zeroable.intersection(linked.tasks)}
        verdicts.set_flags(self._workspace.db, flags)
        return rules

    def link(self, task: OpenTask, target: str, base: Path = Path()) -> Rule:
        """Link `FILE`, `FILE#HEADING` or `FILE:FROM-TO`. Linking again takes up an edit."""
        repository, passage = links.resolve(target, base)
        self.clones.add(repository.folder)
        rule = links.rule_at(repository, passage, self._known_id(repository, passage))
        earlier = {link: old for link, old in task.review.links.items() if old.id == rule.id}
        if rule not in earlier.values():
            task.record(Linked(**task.about, rule=rule, replaces=tuple(earlier)))
        self.refresh()
        return rule

    def announce(self, task: OpenTask, rule: Rule) -> str:
        recurs = " It was already loaded in this arm: a recurrence." * (
            Flag.RECURRENCE in task.flags
        )
        return f"Linked {task.name} to {rule}.{recurs}"

    def _known_id(self, repository: Repository, passage: Passage) -> str | None:
        """A rule keeps its id when it is linked again after an edit or a move."""
        for linked in self.rules():
            is_here = linked.clone and linked.clone.root_commit == repository.root_commit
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
        self.refresh()
        return named[0]

    def _record_commits(self) -> None:
        """Give uncommitted links their commits, where they now have them."""
        tasks = verdicts.tasks_with_rules(self._workspace.db, only_uncommitted=True)
        for pin, task, review in list(self._reviews(tasks)):
            for link, rule in review.links.items():
                if rule.commit or not (located := self.clones.locate(rule)):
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
