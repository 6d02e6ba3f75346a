"""A policy file."""

from pathlib import Path

from pydantic import Field

from reviewer.gates.clauses import AnyCheck, Clause
from reviewer.harness.tables import Table, read_table
from reviewer.model.samples import Pin
from reviewer.review.workspace import Workspace


class _Policy(Table):
    clauses: dict[str, AnyCheck] = Field(min_length=1)


def check_policy(workspace: Workspace, policy: Path, pin: Pin) -> list[Clause]:
    clauses = read_table(policy, _Policy, "docs/gates.md").clauses
    return [Clause(name, *each.judge(workspace, pin)) for name, each in clauses.items()]
