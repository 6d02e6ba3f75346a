"""The stack of pages, the prompt and the notice under them, and the keys that work everywhere."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Protocol

from reviewer.errors import LockedError, ReviewerError
from reviewer.model.events import TaskEvent
from reviewer.review import history, places, writeback
from reviewer.review.suggesting import Suggester
from reviewer.review.workspace import Workspace
from reviewer.tui import keys
from reviewer.tui.keys import key
from reviewer.tui.lines import Line, fit, padded, restyled, span_at, wrapped
from reviewer.tui.page import Page
from reviewer.tui.prompt import Editor, Prompt

_NOTICE_LINES = 4
_STILL_LOCKED_SECONDS = 10


class Host(Protocol):
    """What the shell needs of the terminal."""

    def leave(self) -> None: ...
    def copy_to_clipboard(self, text: str) -> None: ...
    def run_outside(self, command: str, text: str | None = None) -> int: ...
    def switch_theme(self) -> None: ...
    def request_reload(self) -> None: ...


class Shell:
    title = "Everywhere"

    def __init__(self, workspace: Workspace, host: Host) -> None:
        self.workspace = workspace
        self.host = host
        self.suggester = Suggester(workspace.db.path, host.request_reload)
        self.pages: list[Page] = []
        self.prompt: Prompt | None = None
        self.width = self.height = 0
        self.locked_out_at = -math.inf
        """When, by the monotonic clock, the database last refused us."""
        self._notice = ("", "")
        self._frame: list[Line] = []
        self._saved_place: places.Bookmark | None = None

    @property
    def page(self) -> Page:
        return self.pages[-1]

    @property
    def is_typing(self) -> bool:
        return bool(self.prompt and self.prompt.editor) or self.page.takes_typing

    def open(self, page: Page) -> None:
        self.pages.append(page)

    def say(self, text: str, style: str = "accent") -> None:
        """Show a notice until the next key."""
        self._notice = (text, style)

    def ask(self, prompt: Prompt) -> None:
        if kept := prompt.draft and self.workspace.recall("draft").get(prompt.draft):
            prompt.editor = Editor(kept)
        self.prompt = prompt

    def attempt(self, action: Callable[[], None]) -> None:
        try:
            with self._database():
                action()
        except ReviewerError as error:
            self.say(str(error), "warning")

    @contextmanager
    def _database(self) -> Iterator[None]:
        """A lock that outlasted one wait is an import's, so the next keys do not wait for it."""
        db = self.workspace.db
        was_locked = time.monotonic() - self.locked_out_at < _STILL_LOCKED_SECONDS
        try:
            with db.explaining(), db.impatient() if was_locked else nullcontext():
                yield
        except LockedError:
            self.locked_out_at = time.monotonic()
            raise

    def press(self, name: str) -> None:
        self.say("")
        self.attempt(lambda: self._dispatch(name))

    def _dispatch(self, name: str) -> None:
        if name == "ctrl+c":
            self.quit()
        elif not (self.prompt and self._answer(self.prompt, name)) and not self.page.take(name):
            for actor, action in keys.bound([*self.page.actors, self]):
                if name in action.keys:
                    getattr(actor, action.method)()
                    return

    def _answer(self, prompt: Prompt, name: str) -> bool:
        """Return whether the prompt used the key. A question gives way to any key but its own."""
        if prompt.editor and name not in ("enter", "escape"):
            prompt.press(name)
            return True
        self.prompt = None
        if name.upper() in prompt.letters:
            prompt.accept(name.upper())
            return True
        if name == "enter" and not prompt.letters:
            try:
                prompt.accept(prompt.answer)
            except ReviewerError:
                self.prompt = prompt  # what was typed is still there to try again
                raise
        elif prompt.cancel:
            prompt.cancel()
        if prompt.draft and self.workspace.recall("draft").get(prompt.draft):
            self.workspace.remember("draft", prompt.draft, "")
        return name in ("enter", "escape") or bool(prompt.letters)

    def paste(self, text: str) -> None:
        self.attempt(lambda: (self.prompt or self.page).paste(text))

    def click(self, x: int, y: int) -> None:
        target = span_at(self._frame[y], x).target if 0 <= y < len(self._frame) else ""
        if target.startswith("key:"):
            self.press(target.removeprefix("key:"))
        elif target and not self.prompt:
            self.say("")
            self.attempt(lambda: self.page.click(target))

    def wheel(self, step: int, y: int) -> None:
        self.attempt(lambda: self.page.wheel(step, y))

    def draw(self, width: int, height: int) -> list[Line]:
        self.width, self.height = width, height
        text, style = self._notice
        below = wrapped(text, width, style)[:_NOTICE_LINES] if text else []
        if self.prompt:
            below += [*self.prompt.draw(width), self.prompt.footer()]
        else:
            below.append([])
        room = max(height - len(below), 0)
        try:
            with self._database():
                lines = self.page.draw(width, room)
        except ReviewerError as error:
            lines = [[], *wrapped(f"{error} Any key tries again.", width, "warning")]
        if not self.prompt:  # last, since drawing a page can change what its keys apply to
            actors = self.page.actors if self.page.takes_typing else [*self.page.actors, self]
            below[-1] = keys.footer(actors, width)
        self._frame = [fit(line, width) for line in padded(lines, room)]
        self._frame += [restyled(fit(line, width), "bar") for line in below]
        return self._frame

    def redraw(self) -> None:
        self.draw(self.width, self.height)

    def save_place(self) -> None:
        if self.prompt and self.prompt.draft:
            self.workspace.remember("draft", self.prompt.draft, self.prompt.answer)
        bookmarks = (page.bookmark() for page in reversed(self.pages))
        if (place := next(filter(None, bookmarks), None)) and place != self._saved_place:
            places.save(self.workspace, place)
            self._saved_place = place

    def catch_up(self) -> None:
        """Do what would have held up the first paint."""
        if writeback.refresh_rules(self.workspace):
            self.reload()

    def take_news(self) -> bool:
        """Pick up what others have recorded or imported; return whether there was any."""
        news = None if self.prompt else self.workspace.news()
        if news is not None:
            self.attempt(self.reload)
        if news:
            self.say(" ".join(news), "warning")
        return news is not None

    def reload(self) -> None:
        self.page.reload()

    @key("u", "Undo your last action", "undo", rank=3, when=lambda shell: shell.page.offers_undo)
    def undo(self) -> None:
        self._show_change("Undid", history.undo(self.workspace))

    @key("U ctrl+r", "Redo what you last undid")
    def redo(self) -> None:
        self._show_change("Redid", history.redo(self.workspace))

    def _show_change(self, verb: str, action: history.Action) -> None:
        self.reload()
        if len(action) == 1 and isinstance(event := action[0], TaskEvent):
            self.page.visit(event.pin, event.task)
        self.say(f"{verb} {history.describe(action)}.")

    @key("escape", "Go back", "back", rank=4, when=lambda shell: len(shell.pages) > 1)
    def back(self) -> None:
        if len(self.pages) > 1:
            self.pages.pop()
            self.reload()

    @key("T", "Switch between the dark and the light theme")
    def switch_theme(self) -> None:
        self.host.switch_theme()

    @key("?", "Show the keys", "help", rank=-1)
    def help(self) -> None:
        from reviewer.tui.help import HelpPage

        if isinstance(self.page, HelpPage):
            self.back()
        else:
            self.open(HelpPage(self, self.page))

    @key("q ctrl+c", "Quit; everything is already saved", "quit", rank=6)
    def quit(self) -> None:
        self.host.leave()
