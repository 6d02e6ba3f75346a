"""Reading a task's samples: which are shown, how, and the keys that change that."""

from dataclasses import replace
from typing import Any

from reviewer.errors import ReviewerError
from reviewer.review.groups import Card
from reviewer.review.reading import Against, Reading
from reviewer.tui import tiles
from reviewer.tui.board import NARROWEST_PAIR, Board, Focus, Layout, Style, grid_shape
from reviewer.tui.keys import key
from reviewer.tui.lines import Line
from reviewer.tui.pane import Pane
from reviewer.tui.scrolling import Scrolling
from reviewer.tui.shell import Shell
from reviewer.tui.tiles import Face, Tile


class Viewer(Scrolling):
    title = "Reading"

    def __init__(self, shell: Shell, reading: Reading, style: Style) -> None:
        self.shell = shell
        self.reading = reading
        self.style = style
        self.focus = Focus()
        self._size = (80, 20)
        self._tiles: dict[tuple[Card, Face], Tile] = {}
        self._built: tuple[object, Board] | None = None

    @property
    def layout(self) -> Layout:
        layout = self.style.layout
        return layout if layout and layout in self._layouts else self._layouts[0]

    @property
    def _layouts(self) -> list[Layout]:
        """Those that fit, the default first."""
        if self._size[0] < NARROWEST_PAIR:
            return [Layout.UNIFIED, Layout.SINGLE, Layout.PAIR]
        return [each for each in Layout if each is not Layout.GRID or self._grid_size > 2]

    @property
    def _grid_size(self) -> int:
        down, across = grid_shape(*self._size)
        return down * across

    def _shown(self) -> list[Card | None]:
        """Return the cards on screen, with None for the expected answer."""
        reading = self.reading
        right = reading.right
        shown: list[Card | None] = [reading.left]
        if self.layout is not Layout.SINGLE and (right or reading.against is Against.EXPECTED):
            shown.append(right)
        if self.layout is Layout.GRID:
            start = reading.cards.index(reading.left)
            rest = (
                card for card in reading.cards[start:] + reading.cards[:start] if card not in shown
            )
            leaders = {group.cards[0] for group in reading.groups}
            shown += sorted(rest, key=lambda card: (card not in leaders, not card.sample.failed))
        return shown[: self._grid_size if self.layout is Layout.GRID else 2]

    @property
    def board(self) -> Board:
        shown = self._shown()
        ingredients = ([card and card.ids for card in shown], self.layout, self._face)
        if not self._built or self._built[0] != ingredients:
            self._tiles = {known: tile for known, tile in self._tiles.items() if known[0] in shown}
            board = Board(
                [self._tile(card) for card in shown], self.layout, self.style, self.search
            )
            self._built = (ingredients, board)
            self.focus = replace(self.focus, tile=min(self.focus.tile, len(shown) - 1))
        return self._built[1]

    def _tile(self, card: Card | None) -> Tile:
        if card is None:
            return tiles.of_expected(self.reading.left.sample)
        if (card, self._face) not in self._tiles:
            self._tiles[card, self._face] = tiles.of_card(card, self._face)
        return replace(self._tiles[card, self._face], card=card)

    @property
    def _face(self) -> Face:
        if self.reading.against is Against.EXPECTED and self.layout is not Layout.SINGLE:
            return Face.CALLS
        return Face.TRANSCRIPT if self.style.shows_transcripts else Face.OUTPUT

    def rebuild(self) -> None:
        self._built = None
        if self.search and not any(pane.matches for pane in self.panes()):
            other = replace(self.focus, on_scorer=not self.focus.on_scorer)
            if any(pane.matches for pane in self.board.panes_at(other)):
                self.focus = other

    def panes(self) -> list[Pane]:
        return self.board.panes_at(self.focus)

    def text(self) -> str:
        return self.board.text_at(self.focus)

    def prepare(self, width: int, height: int) -> None:
        """Settle what is on screen, which counts as reading it."""
        self._size = (width, height)
        self.reading.mark_seen(tile.card for tile in self.board.tiles if tile.card)

    def draw(self, width: int, height: int) -> list[Line]:
        causes = self.reading.task.causes
        is_nearest = self.reading.against is Against.NEAREST_PASS
        titles = [
            tile.title(
                causes.get(tile.card.sample.id) if tile.card else None,
                "the nearest pass" if is_nearest and index == 1 else "",
            )
            for index, tile in enumerate(self.board.tiles)
        ]
        return self.board.draw(titles, self.focus, width, height)

    def wheel(self, step: int, row: int) -> None:
        self.focus = replace(self.focus, on_scorer=self.board.is_scorer_row(row))
        self.scroll(step)

    def _restyle(self, **changes: Any) -> None:
        self.style = replace(self.style, **changes)
        self.rebuild()

    @key(
        "enter",
        "Show the next unread failures",
        "unread",
        rank=1,
        when=lambda v: v.reading.unread(),
    )
    def show_unread(self) -> None:
        self.reading.show_unread()

    @key("right", "Step to the next sample on the left", "next", rank=2)
    def next_left(self) -> None:
        self.reading.step_left(1)

    @key("left", "Step to the previous sample on the left")
    def previous_left(self) -> None:
        self.reading.step_left(-1)

    @key("]", "Step to the next sample on the right", "right side", rank=7)
    def next_right(self) -> None:
        self.reading.step_right(1)

    @key("[", "Step to the previous sample on the right")
    def previous_right(self) -> None:
        self.reading.step_right(-1)

    @key(
        "f",
        "Compare with another failure",
        "vs fail",
        rank=6,
        when=lambda v: v.reading.against is not Against.CHOSEN and len(v.reading.failing) > 1,
    )
    def against_failure(self) -> None:
        self.reading.compare_with_failure()

    @key(
        "p",
        "Compare with the most similar pass",
        "vs pass",
        rank=5,
        when=lambda v: (
            v.reading.task.tally.passes and v.reading.against is not Against.NEAREST_PASS
        ),
    )
    def against_pass(self) -> None:
        self.reading.compare_with_pass()

    @key(
        "e",
        "Compare with the expected answer",
        "vs expected",
        rank=6,
        when=lambda v: v.reading.left.sample.expected and v.reading.against is not Against.EXPECTED,
    )
    def against_expected(self) -> None:
        self.reading.compare_with_expected()

    @key("v", "Change the view: side by side, grid, unified, one sample", "view", rank=6)
    def next_layout(self) -> None:
        layouts = self._layouts
        self._restyle(layout=layouts[(layouts.index(self.layout) + 1) % len(layouts)])
        self.shell.say(f"View: {self.layout}")

    @key(
        "c",
        "Show the conversation instead of the final output, or go back",
        "conversation",
        rank=5,
        when=lambda v: v.reading.left.sample.transcript and v.reading.left.sample.output,
    )
    def toggle_transcripts(self) -> None:
        if not any(sample.transcript for sample in self.reading.task.samples):
            raise ReviewerError("The log has no transcript for this task.")
        if self.reading.against is Against.EXPECTED:
            self.reading.against = Against.CHOSEN
        self._restyle(shows_transcripts=not self.style.shows_transcripts)

    @key(
        "=",
        "Go to where the samples first part: in transcripts, the first call that differs",
        "parting",
        rank=6,
        when=lambda v: v.reading.left.sample.transcript,
    )
    def show_parting(self) -> None:
        if not [pane for pane in self.board.outputs if pane.show_parting()]:
            raise ReviewerError("The samples on screen do not part.")

    @key("z", "Unfold or fold long results and the lines that are alike")
    def toggle_folds(self) -> None:
        self._restyle(is_folded=not self.style.is_folded)

    @key("d", "Diff the scorer outputs too, or stop")
    def toggle_scorer_diff(self) -> None:
        if len(self.board.tiles) < 2:
            raise ReviewerError("There is only one sample on screen.")
        self._restyle(diffs_scorers=not self.style.diffs_scorers)

    @key("tab", "Move the focus ▸ to the next pane", "pane", rank=7)
    def next_pane(self) -> None:
        self.focus = self.board.focus_after(self.focus, 1)

    @key("shift+tab", "Move the focus to the previous pane")
    def previous_pane(self) -> None:
        self.focus = self.board.focus_after(self.focus, -1)

    @key("m", "Give the panes in focus the whole height, or give it back")
    def toggle_zoom(self) -> None:
        self._restyle(is_zoomed=not self.style.is_zoomed)
