"""Accuracy and grouping over runs."""

from reviewer.errors import ReviewerError
from reviewer.model.summaries import QueueView
from reviewer.reports import plots
from reviewer.review.trends import Point, trend
from reviewer.tui.compare_page import ComparePage
from reviewer.tui.keys import key
from reviewer.tui.lines import Line, Span, cell, elided
from reviewer.tui.page import ListPage, title_bar
from reviewer.tui.shell import Shell


class TrendPage(ListPage):
    title = "The trend"

    def __init__(self, shell: Shell, view: QueueView) -> None:
        super().__init__(shell)
        self._view = view
        self._rows: list[tuple[Point, str | None]] = [
            (point, note)
            for point in trend(shell.workspace, view.epsilon)
            for note in (*plots.notes_before(point), None)
        ]

    @property
    def size(self) -> int:
        return len(self._rows)

    def row(self, index: int, width: int) -> Line:
        point, note = self._rows[index]
        if note:
            return [Span(note, "warning" if note.startswith(" ") else "strong")]
        name = cell(f"  {elided(point.pin.run, width // 4)}", width // 4 + 3)
        return [*name, Span(plots.track(point, min(max(width - width // 4 - 32, 5), 61)))]

    def draw(self, width: int, height: int) -> list[Line]:
        title = title_bar([Span("Trend", "strong"), Span(f"   {plots.LEGEND}", "dim")], width)
        return [title, *self.rows(width, height - 1)]

    @key("enter", "Compare the run with the one before it", "compare", rank=0)
    def choose(self) -> None:
        point = self._rows[self.cursor][0] if self._rows else None
        if not point or not point.previous:
            raise ReviewerError("This is the first run of its arm.")
        self.shell.open(ComparePage(self.shell, self._view, [point.previous, point.pin]))
