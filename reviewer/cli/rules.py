"""`reviewer rule`."""

from typing import Any

import click

from reviewer.cli import options
from reviewer.cli.output import print_json, print_table, say, tell
from reviewer.review.linking import Library, LinkedRule
from reviewer.review.tasks import OpenTask
from reviewer.review.workspace import Workspace
from reviewer.text import listing


@click.group()
def rule() -> None:
    """Link tasks to the rules in git that should fix them."""


@rule.command()
@click.argument("task")
@click.argument("target", metavar="FILE[#HEADING|:FROM-TO]")
@options.pin
@options.with_workspace
def link(workspace: Workspace, task: str, target: str, pin: str | None) -> None:
    """Link a task to a file, a Markdown section or some lines."""
    opened = OpenTask(workspace, workspace.pin(pin), task)
    say(f"Linked {task} to {Library(workspace).link(opened, target)}.")
    if not opened.is_zeroable:
        tell(f"Warning: {task} is not decided zeroable, so a rule may not fix it.")


@rule.command()
@click.argument("task")
@click.argument("target", metavar="[RULE]", required=False)
@options.pin
@options.with_workspace
def unlink(workspace: Workspace, task: str, target: str | None, pin: str | None) -> None:
    """Remove a link. Where the task has several, name the rule by its id or place."""
    opened = OpenTask(workspace, workspace.pin(pin), task)
    say(f"Unlinked {Library(workspace).unlink(opened, target)} from {task}.")


@rule.command("list")
@options.as_json
@options.with_workspace
def list_rules(workspace: Workspace, as_json: bool) -> None:
    """List the linked rules, and how each stands in its repository."""
    rules = Library(workspace).rules()
    if as_json:
        print_json([_as_json(linked) for linked in rules])
        return
    print_table(
        ["Id", "Rule", "Commit", "State", "Tasks"],
        (
            [
                *(
                    linked.rule.id,
                    (linked.now or linked.rule).address,
                    (linked.rule.commit or "")[:7],
                ),
                linked.state or "no clone here",
                listing(dict.fromkeys(task for _, task in linked.tasks)),
            ]
            for linked in rules
        ),
        "No rule is linked yet: `reviewer rule link TASK FILE`.",
    )


def _as_json(linked: LinkedRule) -> dict[str, Any]:
    rule, now = linked.rule, linked.now or linked.rule
    return {
        "id": rule.id,
        "repository": rule.repository or None,
        "path": now.path,
        "heading": now.heading,
        "lines": now.lines,
        "commit": rule.commit,
        "text": rule.text,
        "text_hash": rule.text_hash,
        "state": linked.state,
        "status": "unmeasured",
        "tasks": list(dict.fromkeys(task for _, task in linked.tasks)),
        "links": [{"pin": str(pin), "task": task} for pin, task in linked.tasks],
    }
