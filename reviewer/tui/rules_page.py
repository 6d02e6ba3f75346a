"""The linked rules."""

from typing import TYPE_CHECKING

from reviewer.model.rules import LinkState
from reviewer.review.linking import Library, LinkedRule
from reviewer.text import listing
from reviewer.tui.document import Document
from reviewer.tui.keys import key
from reviewer.tui.lines import Line, Span, fit
from reviewer.tui.page import ListPage, Menu, Table, title_bar
from reviewer.tui.pane import Pane, Sides
from reviewer.tui.shell import Shell

if TYPE_CHECKING:
    from reviewer.tui.queue_page import QueuePage


class RulesPage(ListPage):
    title = "Rules"

    def __init__(self, shell: Shell, queue: "QueuePage") -> None:
        super().__init__(shell)
        self._queue = queue
        self.reload()

    def reload(self) -> None:
        self._rules = Library(self.shell.workspace).rules()
        self._table = Table(["Rule", "Commit", "State", "Tasks"], list(map(_cells, self._rules)))

    @property
    def size(self) -> int:
        return len(self._rules)

    def row(self, index: int, width: int) -> Line:
        return self._table.row(index, width)

    def draw(self, width: int, height: int) -> list[Line]:
        empty = "No rule is linked yet. Decide a task shared, open it, and press r."
        lines = [title_bar([Span("Rules", "strong")], width), self._table.header(width)]
        lines += self.rows(width, max(min(self.size, height // 3), 3), empty)
        if self._rules:
            lines.append(fit([], width, "─", "border"))
            lines += _text_pane(self._rules[self.cursor]).draw(width, height - len(lines))
        return lines

    @key("enter", "Read a task that the rule should fix", "review", rank=0, when=lambda p: p.size)
    def choose(self) -> None:
        tasks = self._rules[self.cursor].tasks if self._rules else []
        if len(tasks) == 1:
            self._queue.read(*tasks[0])
        elif tasks:
            table = Table(["Task", "Pin"], [[Span(task), Span(str(pin))] for pin, task in tasks])
            self.shell.open(
                Menu(self.shell, "Linked tasks", table, lambda i: self._queue.read(*tasks[i]))
            )


def _cells(linked: LinkedRule) -> list[Span]:
    return [
        Span((linked.now or linked.rule).address),
        Span((linked.rule.commit or "")[:7], "dim"),
        Span(
            linked.state or "no clone here", "pass" if linked.state is LinkState.SAME else "warning"
        ),
        Span(listing(dict.fromkeys(task for _, task in linked.tasks))),
    ]


def _text_pane(linked: LinkedRule) -> Pane:
    then = Document(linked.rule.text, "markdown")
    if linked.now and linked.state is LinkState.EDITED:
        return Pane(
            then, Document(linked.now.text, "markdown"), sides=Sides.UNIFIED, numbered=False
        )
    return Pane(then, numbered=False)
