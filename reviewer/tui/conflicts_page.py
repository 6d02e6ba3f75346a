"""Where reviewers differ, with their groupings together."""

from typing import TYPE_CHECKING

from reviewer.model.samples import Pin
from reviewer.review import conflicts, writeback
from reviewer.review.tasks import OpenTask
from reviewer.tui.keys import key
from reviewer.tui.lines import Line, Span, fit, wrapped
from reviewer.tui.page import ListPage, Table, title_bar
from reviewer.tui.shell import Shell

if TYPE_CHECKING:
    from reviewer.tui.queue_page import QueuePage


class ConflictsPage(ListPage):
    title = "Conflicts"

    def __init__(self, shell: Shell, queue: "QueuePage") -> None:
        super().__init__(shell)
        self._queue = queue
        self.reload()

    def reload(self) -> None:
        self._rows = [
            row for row in writeback.decisions(self.shell.workspace, None) if row["conflict"]
        ]
        findings = (
            [f"{r['reviewer']}: {r['confirmation']}" for r in row["reviews"]] for row in self._rows
        )
        self._table = Table(
            ["Task", "Pin", "Found"],
            [
                [Span(row["task"]), Span(row["pin"], "dim"), Span(", ".join(found))]
                for row, found in zip(self._rows, findings, strict=True)
            ],
        )

    @property
    def size(self) -> int:
        return len(self._rows)

    def row(self, index: int, width: int) -> Line:
        return self._table.row(index, width)

    def _task(self) -> OpenTask:
        row = self._rows[self.cursor]
        return OpenTask(self.shell.workspace, Pin(row["run"], row["arm"]), row["task"])

    def draw(self, width: int, height: int) -> list[Line]:
        lines = [title_bar([Span("Conflicts", "strong")], width), self._table.header(width)]
        empty = "None. There is one wherever two people's confirmations of a task differ."
        lines += self.rows(width, min(self.size, max(height // 3, 1)) or 3, empty)
        if self._rows:
            lines.append(fit([], width, "─", "border"))
            for text in conflicts.positions(self._task()):
                lines += wrapped(text, width, "" if text.startswith(" ") else "strong")
        return lines

    @key(
        "enter",
        "Read the samples in dispute; A there adjudicates",
        "review",
        rank=0,
        when=lambda page: page.size,
    )
    def choose(self) -> None:
        if self._rows:
            task = self._task()
            self._queue.read(task.pin, task.name)
