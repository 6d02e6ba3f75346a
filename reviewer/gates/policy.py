"""A policy file."""

import tomllib
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from reviewer.errors import ReviewerError
from reviewer.gates.clauses import AnyCheck, Clause
from reviewer.model.samples import Pin
from reviewer.review.workspace import Workspace


class _Policy(BaseModel):
    """A misspelt key is refused, since ignoring it would weaken the gate."""

    model_config = ConfigDict(extra="forbid")
    clauses: dict[str, AnyCheck] = Field(min_length=1)


def check_policy(workspace: Workspace, policy: Path, pin: Pin) -> list[Clause]:
    return [
        Clause(name, *each.judge(workspace, pin)) for name, each in _read(policy).clauses.items()
    ]


def _read(path: Path) -> _Policy:
    try:
        return _Policy.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise ReviewerError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, f['loc']))}: {f['msg']}" for f in error.errors()[:3])
        raise ReviewerError(
            f"{path}: {'; '.join(faults)}. Each clause is a table [clauses.NAME] with a `check`."
        ) from error
    except ValueError as error:
        raise ReviewerError(f"{path}: not TOML in UTF-8: {error}. Mend the file.") from error
