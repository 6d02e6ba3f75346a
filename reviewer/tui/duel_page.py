"""One task's samples in two arms, side by side."""

from reviewer.model.samples import Pin
from reviewer.review.groups import Groups
from reviewer.review.tasks import OpenTask
from reviewer.tui import marks, tiles
from reviewer.tui.board import NARROWEST_PAIR, Board, Focus, Layout, Style
from reviewer.tui.keys import key
from reviewer.tui.lines import Line, Span, beside, split
from reviewer.tui.page import Page, title_bar
from reviewer.tui.pane import Pane
from reviewer.tui.scrolling import Scrolling
from reviewer.tui.shell import Shell


class DuelPage(Page, Scrolling):
    title = "Reading two arms"

    def __init__(self, shell: Shell, name: str, pins: tuple[Pin, Pin]) -> None:
        super().__init__(shell)
        self._tasks = [OpenTask(shell.workspace, pin, name) for pin in pins]
        grouped = [Groups(task) for task in self._tasks]
        self._cards = [[c for g in each.all for c in g.cards] + each.others for each in grouped]
        self._shown = [0, 0]
        self._focus = Focus()
        self._is_folded = True
        self.rebuild()

    def rebuild(self) -> None:
        cards = (cards[index] for cards, index in zip(self._cards, self._shown, strict=True))
        shown = [tiles.of_card(card, tiles.Face.OUTPUT) for card in cards]
        layout = Layout.PAIR if self.shell.width >= NARROWEST_PAIR else Layout.UNIFIED
        self._board = Board(shown, layout, Style(is_folded=self._is_folded), self.search)

    def panes(self) -> list[Pane]:
        return self._board.panes_at(self._focus)

    def text(self) -> str:
        return self._board.text_at(self._focus)

    def take(self, key: str) -> bool:
        return self.end_search(key)

    def wheel(self, step: int, row: int) -> None:
        self.scroll(step)

    def draw(self, width: int, height: int) -> list[Line]:
        widths = split(width, 2)
        arms = [
            [
                [
                    Span(f" {marks.pin(task.pin, room - 18)}"),
                    Span(f"  {task.tally}  {shown + 1} of {len(cards)}", "dim"),
                ]
            ]
            for task, cards, shown, room in zip(
                self._tasks, self._cards, self._shown, widths, strict=True
            )
        ]
        titles = [
            tile.title(task.causes.get(tile.card.id) if tile.card else None)
            for tile, task in zip(self._board.tiles, self._tasks, strict=True)
        ]
        head = [title_bar([Span(self._tasks[0].name, "strong")], width), *beside(arms, widths, 1)]
        return head + self._board.draw(titles, self._focus, width, height - 2)

    def _show(self, side: int, step: int) -> None:
        self._shown[side] = (self._shown[side] + step) % len(self._cards[side])
        self.rebuild()

    @key("right", "Step to the next sample on the left", "left side", rank=0)
    def next_left(self) -> None:
        self._show(0, 1)

    @key("left", "Step to the previous sample on the left")
    def previous_left(self) -> None:
        self._show(0, -1)

    @key("]", "Step to the next sample on the right", "right side", rank=0)
    def next_right(self) -> None:
        self._show(1, 1)

    @key("[", "Step to the previous sample on the right")
    def previous_right(self) -> None:
        self._show(1, -1)

    @key("tab", "Move the focus ▸ to the next pane", "pane", rank=2)
    def next_pane(self) -> None:
        self._focus = self._board.focus_after(self._focus, 1)

    @key("z", "Unfold or fold")
    def toggle_folds(self) -> None:
        self._is_folded = not self._is_folded
        self.rebuild()
