"""The decisions as they are written back, and the two copies of the record."""

from typing import Any

from reviewer.model.samples import Pin
from reviewer.review.workspace import Workspace
from reviewer.store import verdicts


def decisions(
    workspace: Workspace, pin: Pin | None, *, only_disagreements: bool = False
) -> list[dict[str, Any]]:
    record_commits(workspace)
    return verdicts.decisions(workspace.db, pin, only_disagreements=only_disagreements)


def record_commits(workspace: Workspace) -> bool:
    """Look for the commits of uncommitted rules, loading git only if there are any."""
    if not verdicts.tasks_with_rules(workspace.db, only_uncommitted=True):
        return False
    from reviewer.review.linking import Library

    Library(workspace).record_commits()
    return True


def sync(workspace: Workspace) -> tuple[int, int]:
    """Return how many events were taken in from the session files, and written out to them."""
    written = workspace.journal.write_out()
    record_commits(workspace)
    return workspace.taken_in, written
