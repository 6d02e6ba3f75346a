"""Undo and redo, which work across sessions because each is an event too."""

from collections.abc import Iterator

from reviewer.errors import ReviewerError
from reviewer.model.events import (
    Decided,
    Event,
    Labelled,
    Linked,
    Noted,
    RuleCommitted,
    SourceRecorded,
    Undone,
    Unlinked,
    scope,
)
from reviewer.review.workspace import Workspace
from reviewer.store import events
from reviewer.text import count, listing


def undo(workspace: Workspace) -> Event:
    """Take back the caller's last action, and return it."""
    for event in _standing(workspace):
        if not isinstance(event, Undone):
            _take_back(workspace, event)
            return event
    raise ReviewerError(f"{workspace.reviewer} has nothing to undo.")


def redo(workspace: Workspace) -> Event:
    """Take back the caller's last undo, unless they have acted since. Return what it restores."""
    for event in _standing(workspace):
        target = events.find(workspace.db, event.replaces[0]) if event.replaces else None
        if not isinstance(event, Undone) or target is None:
            break
        if not isinstance(target, Undone):
            if _acted_since(workspace, event):
                break
            _take_back(workspace, event)
            return target
    raise ReviewerError(f"{workspace.reviewer} has nothing to redo.")


def _deliberate(workspace: Workspace) -> Iterator[Event]:
    latest = events.latest_by(workspace.db, workspace.reviewer)
    return (event for event in latest if not isinstance(event, SourceRecorded | RuleCommitted))


def _standing(workspace: Workspace) -> Iterator[Event]:
    """Yield the caller's events that are not undone, newest first."""
    undone: set[str] = set()
    for event in _deliberate(workspace):
        if event.id not in undone:
            yield event
            if isinstance(event, Undone):
                undone.update(event.replaces)


def _acted_since(workspace: Workspace, undone: Undone) -> bool:
    action = next(event for event in _deliberate(workspace) if not isinstance(event, Undone))
    return action.order > undone.order


def _take_back(workspace: Workspace, event: Event) -> None:
    run, arm, task = scope(event)
    workspace.journal.record(Undone(replaces=(event.id,), run=run, arm=arm, task=task))


def confirm(event: Event) -> str:
    return f"Done {describe(event)}."


def describe(event: Event) -> str:
    """Name an action, to follow a word such as "Undid"."""
    match event:
        case Decided():
            return f"deciding {event.task} {event.confirmation.decision}"
        case Labelled():
            samples = f"{count(len(event.labels), 'sample')} of {event.task}"
            causes = listing(map(repr, dict.fromkeys(filter(None, event.labels.values()))), 3)
            return f"labelling {samples} as {causes}" if causes else f"unlabelling {samples}"
        case Noted():
            return f"writing a note on {event.task}"
        case Linked():
            return f"linking {event.task} to {event.rule}"
        case Unlinked():
            return f"unlinking a rule from {event.task}"
    return event.type
