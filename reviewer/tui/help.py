"""The help page, made from the declared actions."""

from textwrap import fill

from reviewer.tui.keys import actions_of
from reviewer.tui.page import Page
from reviewer.tui.shell import Shell
from reviewer.tui.text_page import TextPage

LEGEND = """\
✓ ✗ ?           a pass, a failure, an unscored sample
×3              three identical samples, shown as one
[✗1] (✗2)       the samples on the left and on the right; unread ones are bold
*               selected
▶               the line that the scorer points at, or its first failure
!               a warning: one sample, different prompts or identical outputs
≠               the decision disagrees with the screen

keep            passes nearly always: at least 1 − ε
tight           fails nearly always, which predicts zeroable
scattered       passes sometimes, which predicts not-zeroable
too-few         fewer than two scored samples"""


class HelpPage(TextPage):
    def __init__(self, shell: Shell, about: Page) -> None:
        sections = [_section(actor, shell.width - 4) for actor in (*about.actors, shell)]
        super().__init__(
            shell, "Keys", "\n\n".join([*sections, f"# Signs\n\n{LEGEND}"]), "markdown"
        )


def _section(actor: object, width: int) -> str:
    rows = (
        fill(f"{' '.join(a.shown_keys):<15} {a.help}", max(width, 40), subsequent_indent=" " * 16)
        for a in actions_of(actor)
    )
    return "\n".join([f"# {getattr(actor, 'title', '')}", "", *rows])
