"""What each style name looks like. Colour only ever repeats what a word or symbol says."""

import re
from functools import cache

from rich.cells import cell_len
from rich.style import Style

# For 16 colours. It keeps the terminal's own background, light or dark.
_BASIC = {
    "base": "",
    "bar": "",
    "dim": "dim",
    "border": "dim",
    "strong": "bold",
    "key": "bold cyan",
    "cursor": "bold",
    "chosen": "reverse",
    "pass": "green",
    "fail": "red",
    "warning": "yellow",
    "accent": "cyan",
    "removed": "",
    "added": "",
    "removed-word": "bold underline red",
    "added-word": "bold underline green",
    "pointed": "bold",
    "pointer": "bold reverse yellow",
    "match": "reverse",
    "keyword": "magenta",
    "string": "yellow",
    "number": "cyan",
    "name": "cyan",
    "comment": "dim",
}
# Colours go by their number among the 256, which costs the fewest bytes.
_DARK = _BASIC | {
    "base": "color(252) on color(234)",
    "bar": "on color(236)",
    "dim": "color(245)",
    "border": "color(240)",
    "strong": "bold color(255)",
    "key": "bold color(117)",
    "cursor": "on color(238)",
    "chosen": "bold color(255) on color(25)",
    "pass": "color(114)",
    "fail": "color(210)",
    "warning": "color(221)",
    "accent": "color(117)",
    "removed": "on color(235)",
    "added": "on color(235)",
    "removed-word": "color(231) on color(88)",
    "added-word": "color(231) on color(22)",
    "pointer": "bold color(16) on color(221)",
    "match": "color(16) on color(214)",
    "keyword": "color(176)",
    "string": "color(180)",
    "number": "color(216)",
    "name": "color(111)",
    "comment": "italic color(245)",
}
_LIGHT = _BASIC | {
    "base": "color(235) on color(231)",
    "bar": "on color(254)",
    "dim": "color(242)",
    "border": "color(248)",
    "strong": "bold color(16)",
    "key": "bold color(25)",
    "cursor": "on color(153)",
    "chosen": "bold color(231) on color(25)",
    "pass": "color(28)",
    "fail": "color(160)",
    "warning": "color(130)",
    "accent": "color(25)",
    "removed": "on color(224)",
    "added": "on color(194)",
    "removed-word": "color(16) on color(217)",
    "added-word": "color(16) on color(120)",
    "pointer": "bold color(16) on color(220)",
    "match": "color(16) on color(214)",
    "keyword": "color(90)",
    "string": "color(94)",
    "number": "color(130)",
    "name": "color(25)",
    "comment": "italic color(242)",
}
_PALETTES = {
    "basic": _BASIC,
    "none": {
        name: re.sub("red|green|yellow|cyan|magenta", "", look) for name, look in _BASIC.items()
    },
    "dark": _DARK,
    "dark-truecolor": _DARK | {"removed": "on #33211f", "added": "on #1d2d21"},
    "light": _LIGHT,
    "light-truecolor": _LIGHT | {"removed": "on #ffecea", "added": "on #e6fbe9"},
}

_ASCII = str.maketrans("◆●✓✗│─┬┼━·⋯…→←▸▶×ε≠–−▁▂▃▄▅▆▇█↑↓", "*#+x|-++=...><>>xe#--_.,:-=*#^v")
"""Stand-ins for our symbols, cell for cell, where the locale is not UTF-8."""


def in_ascii(text: str) -> str:
    text = text.translate(_ASCII)
    return (
        text if text.isascii() else "".join(c if c.isascii() else "?" * cell_len(c) for c in text)
    )


def choose(theme: str, colour_system: str | None) -> str:
    if colour_system is None:
        return "none"
    if colour_system == "truecolor":
        return f"{theme}-truecolor"
    return theme if colour_system == "256" else "basic"


@cache
def style(palette: str, names: str) -> Style:
    styles = _PALETTES[palette]
    return Style.combine(Style.parse(styles[name]) for name in ("base", *names.split()))
