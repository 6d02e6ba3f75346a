"""One task: its failures side by side, and the keys that label and decide it."""

import json
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from reviewer.errors import ReviewerError
from reviewer.model.reviews import Status
from reviewer.model.samples import Pin, Sample
from reviewer.model.screening import Confirmation
from reviewer.review import conflicts, history
from reviewer.review.details import describe_sample
from reviewer.review.places import Bookmark
from reviewer.review.reading import Reading
from reviewer.review.tasks import OpenTask
from reviewer.text import count, listing
from reviewer.tui import task_heading
from reviewer.tui.board import Focus, Style
from reviewer.tui.keys import key
from reviewer.tui.lines import Line
from reviewer.tui.page import Page
from reviewer.tui.prompt import Editor, Prompt
from reviewer.tui.shell import Shell
from reviewer.tui.text_page import TextPage
from reviewer.tui.viewer import Viewer

if TYPE_CHECKING:
    from reviewer.tui.queue_page import QueuePage

Labels = Mapping[str, str | None]


class TaskPage(Page):
    title = "Labelling and deciding"

    def __init__(self, shell: Shell, queue: "QueuePage", pin: Pin, name: str) -> None:
        super().__init__(shell)
        self._queue = queue
        self.task = OpenTask(shell.workspace, pin, name)
        self.reading = Reading(self.task, queue.seen.setdefault((pin, name), set()))
        earlier = next((page for page in shell.pages if isinstance(page, TaskPage)), None)
        self.viewer: Viewer = Viewer(
            shell, self.reading, earlier.viewer.style if earlier else Style()
        )
        self._previous = (earlier.task.pin, earlier.task.name) if earlier else None
        self._heading_height = 0
        self._draft = json.dumps([shell.workspace.reviewer, *pin, name])

    def resume_note(self) -> None:
        """Return to a note that was half written when the app last ended."""
        if self.shell.workspace.recall("draft").get(self._draft):
            self.note()

    @property
    def actors(self) -> list[object]:
        return [self, self.viewer]

    @cached_property
    def _progress(self) -> tuple[int, int]:
        return self._queue.tasks.progress()

    def draw(self, width: int, height: int) -> list[Line]:
        most_groups = max(height // 7, 2)
        self.viewer.prepare(width, self.shell.height - 8)
        heading = [
            task_heading.title(self.reading, self._queue.view.epsilon, self._progress, width),
            *task_heading.standing(self.task),
            *task_heading.groups(self.reading, width, most_groups),
        ]
        self._heading_height = len(heading)
        return heading + self.viewer.draw(width, height - len(heading))

    def reload(self) -> None:
        if self.task.is_outdated and self.shell.page is self and not self.shell.prompt:
            self._queue.reload()
            self._queue.read(self.task.pin, self.task.name)
            return
        self.task.reload()
        self.reading.refresh()
        vars(self).pop("_progress", None)

    def bookmark(self) -> Bookmark:
        return Bookmark(self.task.pin, self.task.name, is_reading=True)

    def visit(self, pin: Pin, task: str) -> None:
        if (pin, task) != (self.task.pin, self.task.name):
            self._queue.read(pin, task)

    def take(self, key: str) -> bool:
        if key == "escape" and self.reading.selected:
            self.reading.selected.clear()
            return True
        return self.viewer.end_search(key)

    def click(self, target: str) -> None:
        kind, *numbers = target.split(":")
        if kind == "card":
            self.reading.show_left(self.reading.cards[int(numbers[0])])
        elif kind == "focus":
            self.viewer.focus = Focus(int(numbers[0]), numbers[1] == "1")

    def wheel(self, step: int, row: int) -> None:
        self.viewer.wheel(step, row - self._heading_height)

    @key("s", "Shared: the failures have one cause, so the task is zeroable", "shared", rank=0)
    def decide_shared(self) -> None:
        self.task.check(Confirmation.SHARED)
        if not (samples := self.reading.grouping.to_name_as_shared()):
            self._confirm(Confirmation.SHARED)
            return

        def accept(name: str) -> None:
            self._decide(Confirmation.SHARED, {s.id: name for s in samples if name.strip()})

        groups = len({self.reading.grouping.of(sample).name for sample in samples})
        joins = f"One name for {groups} groups; esc, then a, keeps them apart." * (groups > 1)
        self._ask_cause(samples, accept, f"{self._unread_warning()} {joins}".strip())

    @key("h", "Heterogeneous: the causes differ, so it is not zeroable", "heterogeneous", rank=0)
    def decide_heterogeneous(self) -> None:
        self._confirm(Confirmation.HETEROGENEOUS)

    @key("x", "Scorer defect: the fault is the task's or the scorer's", "scorer", rank=1)
    def decide_scorer_defect(self) -> None:
        self._confirm(Confirmation.SCORER_DEFECT)

    @key("t", "Too few samples to tell", "too few", rank=2)
    def decide_too_few(self) -> None:
        self._confirm(Confirmation.TOO_FEW)

    @key(
        "A",
        "Adjudicate a conflict: then press s, h, x or t, and say why",
        "adjudicate",
        rank=0,
        when=lambda page: page.task.verdict.status is Status.CONFLICT,
    )
    def adjudicate(self) -> None:
        self.task.check_adjudicable()
        choices = dict(zip("SHXT", Confirmation, strict=True))

        def choose(letter: str) -> None:
            self.task.check(choices[letter])
            self._decide(choices[letter], {}, adjudicates=True)

        self.shell.ask(Prompt("Adjudicate as:", choose, letters=choices))

    @key("H", "Show who did what to this task, and when")
    def show_history(self) -> None:
        lines = [*conflicts.positions(self.task), "", *conflicts.tell_story(self.task)]
        text = "\n".join(lines).strip() or "Nobody has acted on this task."
        self.shell.open(TextPage(self.shell, f"History of {self.task.name}", text))

    def _unread_warning(self) -> str:
        groups = self.reading.groups
        letters = [task_heading.letter(groups.index(g)) for g in self.reading.unread_groups()]
        plural = "s" * (len(letters) > 1)
        return f"You have not seen group{plural} {listing(letters)}." if letters else ""

    def _confirm(self, confirmation: Confirmation) -> None:
        self.task.check(confirmation)
        if warning := self._unread_warning():
            question = f"{warning} Decide {confirmation} all the same?"
            self.shell.ask(Prompt(question, lambda _: self._decide(confirmation, {})))
        else:
            self._decide(confirmation, {})

    def _decide(
        self, confirmation: Confirmation, labels: Labels, *, adjudicates: bool = False
    ) -> None:
        def record(note: str) -> None:
            if reason and not note.strip():
                raise ReviewerError("Type a note, or press esc to go back to the samples.")
            epsilon = self._queue.view.epsilon
            decided = self.task.decide(
                confirmation,
                labels=labels,
                note=note,
                epsilon=epsilon,
                read=self.reading.seen,
                adjudicates=adjudicates,
            )
            said = self.task.announce(decided)
            self._move_on(
                said, "Press , then r to link one." * (confirmation is Confirmation.SHARED)
            )

        if (
            reason := "it adjudicates"
            if adjudicates
            else self.task.contradiction(confirmation, labels)
        ):
            warning = f"{confirmation.capitalize()} needs a note, since {reason}."
            self.shell.ask(
                Prompt(
                    "Note:", record, Editor(self.task.my_note), warning=warning, draft=self._draft
                )
            )
        else:
            record("")

    def _move_on(self, said: list[str], tip: str) -> None:
        self._queue.reload()
        if following := self._queue.tasks.next_to_decide(self.task.name):
            self._queue.read(self.task.pin, following)
            self.shell.say(" ".join([*said, tip]))
        else:
            self.shell.back()
            self.shell.say(" ".join([*said, "No other task here awaits a decision."]))

    def _ask_cause(
        self, samples: list[Sample], accept: Callable[[str], None], warning: str = ""
    ) -> None:
        names = dict.fromkeys([*self.task.causes.values(), *self.shell.workspace.causes_in_use()])
        which = (
            f"sample {samples[0].number}" if len(samples) == 1 else count(len(samples), "failure")
        )
        editor = Editor(self.reading.grouping.name_for(samples), is_offer=True)
        self.shell.ask(Prompt(f"Cause of {which}:", accept, editor, list(names), warning=warning))

    @key("l", "Label the sample on the left, or the selection; no name clears it", "label", rank=3)
    def label(self) -> None:
        self._label(self.reading.targets)

    @key("L", "Label every failure")
    def label_all(self) -> None:
        self._label(self.task.failures)

    def _label(self, samples: list[Sample]) -> None:
        self.task.check_labellable(samples)

        def accept(name: str) -> None:
            self._record({sample.id: name.strip() or None for sample in samples})

        self._ask_cause(samples, accept)

    def _record(self, labels: Labels) -> None:
        labelled = self.task.label_each(labels)
        self.reading.selected.clear()
        self.reload()
        self.shell.say(history.confirm(labelled))

    @key(
        "a",
        "Accept the suggested groups as causes",
        "accept",
        rank=2,
        when=lambda page: page.task.unlabelled,
    )
    def accept_groups(self) -> None:
        self.task.check_labellable([])
        self._record(self.reading.grouping.accepted())

    @key("M", "Move the sample on the left, or the selection, to a group: then press its letter")
    def move(self) -> None:
        self._move("Move to which group?", self.reading.targets)

    @key("+", "Merge the left sample's group into another: then press its letter")
    def merge(self) -> None:
        self._move(
            "Merge into which group?", self.reading.grouping.of(self.reading.left.sample).samples
        )

    def _move(self, question: str, samples: list[Sample]) -> None:
        grouping = self.reading.grouping
        own = {grouping.of(sample).name for sample in samples}
        targets = {task_heading.letter(i): g for i, g in enumerate(grouping.all) if {g.name} != own}
        if not targets:
            raise ReviewerError("There is no other group. - splits one off.")

        def move_to(letter: str) -> None:
            self._record(grouping.moved(samples, targets[letter]))

        self.shell.ask(
            Prompt(question, move_to, letters={letter: f"group {letter}" for letter in targets})
        )

    @key("-", "Split the sample on the left, or the selection, off into a group of its own")
    def split(self) -> None:
        self._record(self.reading.grouping.split_off(self.reading.targets))

    @key(
        "space",
        "Select the sample on the left and step on; esc clears the selection",
        "select",
        rank=8,
    )
    def select(self) -> None:
        self.reading.toggle_selected()
        if self.reading.left != self.reading.failing[-1]:
            self.reading.step_left(1)

    @key("w", "Write your note on this task", "note", rank=7)
    def note(self) -> None:
        def accept(text: str) -> None:
            if text.strip() != self.task.my_note:
                self.shell.say(history.confirm(self.task.note(text)))

        self.shell.ask(Prompt("Note:", accept, Editor(self.task.my_note), draft=self._draft))

    @key(
        "r",
        "Link a rule from a git repository",
        "rule",
        rank=1,
        when=lambda page: page.task.is_zeroable,
    )
    def link_rule(self) -> None:
        from reviewer.tui.rule_picker import open_picker

        open_picker(self.shell, self.task)

    @key("R", "Unlink a rule")
    def unlink_rule(self) -> None:
        from reviewer.tui.rule_picker import unlink

        unlink(self.shell, self.task)

    @key("i", "Show the prompt and the metadata of the sample in focus", "prompt", rank=5)
    def show_details(self) -> None:
        card = self.viewer.board.tiles[self.viewer.focus.tile].card or self.reading.left
        heading = f"{self.task.name}, sample {card.sample.number}"
        self.shell.open(TextPage(self.shell, heading, describe_sample(card.sample), "markdown"))

    @key(".", "Skip to the next task that awaits a decision", "skip", rank=5)
    def skip(self) -> None:
        if not (following := self._queue.tasks.next_to_decide(self.task.name)):
            raise ReviewerError("No other task here awaits a decision.")
        self._queue.read(self.task.pin, following)

    @key(",", "Return to the task that you read before this one")
    def go_back(self) -> None:
        if not self._previous:
            raise ReviewerError("You came here from the queue; esc returns to it.")
        self._queue.read(*self._previous)

    @key("J", "Open the next task in the queue, decided or not")
    def next_task(self) -> None:
        self._step_task(1)

    @key("K", "Open the previous task in the queue")
    def previous_task(self) -> None:
        self._step_task(-1)

    def _step_task(self, step: int) -> None:
        if not (neighbour := self._queue.tasks.neighbour(self.task.name, step)):
            raise ReviewerError(f"This is the {'last' if step > 0 else 'first'} task.")
        self._queue.read(self.task.pin, neighbour)
