"""A page of plain text."""

from reviewer.tui.document import Document
from reviewer.tui.lines import Line, Span, spread
from reviewer.tui.page import Page, title_bar
from reviewer.tui.pane import Pane
from reviewer.tui.scrolling import Scrolling
from reviewer.tui.shell import Shell


class TextPage(Page, Scrolling):
    title = "A text"

    def __init__(self, shell: Shell, heading: str, text: str, language: str | None = None) -> None:
        super().__init__(shell)
        self._heading = heading
        self._document = Document(text, language)
        self.rebuild()

    def rebuild(self) -> None:
        self._pane = Pane(self._document, numbered=False, search=self.search)

    def panes(self) -> list[Pane]:
        return [self._pane]

    def text(self) -> str:
        return self._document.text

    def take(self, key: str) -> bool:
        if key == "i":  # the key that opened it closes it
            self.shell.back()
        return key == "i" or self.end_search(key)

    def wheel(self, step: int, row: int) -> None:
        self.scroll(step)

    def draw(self, width: int, height: int) -> list[Line]:
        lines = self._pane.draw(width, height - 1)
        title = spread([Span(self._heading, "strong")], [Span(f"{self._pane.more} ")], width - 1)
        return [title_bar(title, width), *lines]
