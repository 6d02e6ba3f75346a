"""Where the reader found something other than the screen predicted."""

from typing import TYPE_CHECKING

from reviewer.model.samples import Pin, Tally
from reviewer.model.screening import PREDICTIONS, Decision, Screening
from reviewer.review import writeback
from reviewer.tui import marks
from reviewer.tui.keys import key
from reviewer.tui.lines import Line, Span, fit, padded, wrapped
from reviewer.tui.page import ListPage, Table, title_bar
from reviewer.tui.shell import Shell

if TYPE_CHECKING:
    from reviewer.tui.queue_page import QueuePage

_DETAIL_LINES = 5


class DisagreementsPage(ListPage):
    title = "Disagreements"

    def __init__(self, shell: Shell, queue: "QueuePage") -> None:
        super().__init__(shell)
        self._queue = queue
        self.reload()

    def reload(self) -> None:
        self._records = writeback.decisions(self.shell.workspace, None, only_disagreements=True)
        self._table = Table(
            ["Task", "Pin", "Pass", "Screen", "Decision"],
            [
                [
                    Span(record["task"]),
                    Span(record["pin"], "dim"),
                    Span(str(Tally(record["passes"], record["fails"]))),
                    marks.screening(Screening(record["screen"])),
                    Span(record["decision"] + " (stale)" * record["stale"], "accent"),
                ]
                for record in self._records
            ],
        )

    @property
    def size(self) -> int:
        return len(self._records)

    def row(self, index: int, width: int) -> Line:
        return self._table.row(index, width)

    def draw(self, width: int, height: int) -> list[Line]:
        title = [Span("Disagreements", "strong"), Span(f"   {self.size:,} in all runs", "dim")]
        empty = "None. One is recorded whenever a decision differs from what the screen predicted."
        rows = self.rows(width, height - 3 - _DETAIL_LINES, empty)
        return [
            *(title_bar(title, width), self._table.header(width), *rows),
            fit([], width, "─", "border"),
            *padded(self._details(width) if self._records else [], _DETAIL_LINES),
        ]

    def _details(self, width: int) -> list[Line]:
        record = self._records[self.cursor]
        lines = wrapped(
            f"At ε {record['epsilon']:g} the screen predicted {PREDICTIONS[record['screen']]}; "
            f"{record['reviewer']} found {record['confirmation']}. "
            + Decision(record["decision"]).next_step,
            width,
        )
        for name, text in (("Note", record["note"]), ("Causes", ", ".join(record["causes"]))):
            lines += wrapped(f"{name}: {text}", width, "dim") if text else []
        return lines

    @key("enter", "Read the task's samples", "review", rank=0, when=lambda page: page.size)
    def choose(self) -> None:
        if self._records:
            record = self._records[self.cursor]
            self._queue.read(Pin(record["run"], record["arm"]), record["task"])
