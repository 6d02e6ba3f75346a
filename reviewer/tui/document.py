"""A text made ready to show: safe lines, syntax colours, and the line that matters."""

from functools import cache, cached_property
from typing import TYPE_CHECKING

from reviewer.diff.lines import display_lines
from reviewer.diff.pointers import Place

if TYPE_CHECKING:
    from pygments.lexer import Lexer

Mark = tuple[int, int, str]
"""A range of characters and its style."""

_CHUNK_LINES = 120
_LONGEST_COLOURED = 400
_MOST_COLOURED = 12_000
_TOKEN_STYLES = {
    "Comment": "comment",
    "Generic.Deleted": "fail",
    "Generic.Heading": "strong",
    "Generic.Inserted": "pass",
    "Generic.Subheading": "accent",
    "Keyword": "keyword",
    "Literal.Number": "number",
    "Literal.String": "string",
    "Name.Attribute": "number",
    "Name.Builtin": "name",
    "Name.Class": "name",
    "Name.Function": "name",
    "Name.Tag": "name",
    "Operator.Word": "keyword",
}


class Document:
    def __init__(self, text: str, language: str | None = None, *, absent: str = "") -> None:
        self.text = text
        self.language = language
        self.absent = absent
        """What to say where there is no text."""
        self.place: Place | None = None
        self._colours: dict[int, list[list[Mark]]] = {}

    @cached_property
    def lines(self) -> list[str]:
        return display_lines(self.text)

    def colours(self, index: int) -> list[Mark]:
        """Colour a chunk at a time, so that a long text costs only what is looked at."""
        chunk, offset = divmod(index, _CHUNK_LINES)
        if chunk not in self._colours:
            lines = self.lines[chunk * _CHUNK_LINES : (chunk + 1) * _CHUNK_LINES]
            self._colours[chunk] = _colour(lines, self.language)
        return self._colours[chunk][offset]


def _colour(lines: list[str], language: str | None) -> list[list[Mark]]:
    marks: list[list[Mark]] = [[] for _ in lines]
    if not language or not (lexer := _lexer(language)):
        return marks
    code = "\n".join(line if len(line) <= _LONGEST_COLOURED else "" for line in lines)
    row = column = 0
    for token, text in lexer.get_tokens(code[:_MOST_COLOURED] + "\n"):
        for number, part in enumerate(text.split("\n")):
            if number:
                row, column = row + 1, 0
            if part and row < len(marks) and (style := _style(str(token))):
                marks[row].append((column, column + len(part), style))
            column += len(part)
    return marks


@cache
def _style(token: str) -> str:
    name = token.removeprefix("Token.")
    return next((style for kind, style in _TOKEN_STYLES.items() if name.startswith(kind)), "")


@cache
def _lexer(language: str) -> "Lexer | None":
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None
