"""Samples that lie in lists within records."""

from collections.abc import Iterator
from typing import TypeGuard

from reviewer.errors import ReviewerError
from reviewer.readers.columns import could_be
from reviewer.readers.values import Record
from reviewer.text import listing


def flatten(record: Record, path: str, where: str) -> Iterator[Record]:
    """Yield each object under a dotted path, with the fields of those around it.

    Where both have a field, the inner one keeps the name and the outer becomes `parent.NAME`.
    """
    key, _, rest = (path, "", "") if path in record else path.partition(".")
    if key not in record:
        raise ReviewerError(
            f"{where}: no key {key!r} for --each. The keys there are {listing(record, 30)}."
        )
    inherited = {name: value for name, value in record.items() if name != key}
    inner = record[key] or []
    for child in [inner] if rest and isinstance(inner, dict) else _objects(inner, key, where):
        hidden = {f"parent.{name}": inherited[name] for name in child if name in inherited}
        merged = inherited | hidden | child
        yield from flatten(merged, rest, where) if rest else [merged]


def _objects(value: object, key: str, where: str) -> list[Record]:
    if not _is_objects(value):
        raise ReviewerError(
            f"{where}: {key!r} is not a list of objects. Give --each the list of samples."
        )
    return value


def _is_objects(value: object) -> TypeGuard[list[Record]]:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def sample_lists(record: Record, depth: int = 3) -> list[str]:
    """Return the paths of the lists in a record whose items have verdicts."""
    paths = []
    for key, value in record.items():
        items = [value] if isinstance(value, dict) else value[:20] if _is_objects(value) else []
        if isinstance(value, list) and any(could_be("passed", item) for item in items):
            paths.append(key)
        elif depth > 1 and "." not in key:
            paths += (f"{key}.{path}" for item in items for path in sample_lists(item, depth - 1))
    return list(dict.fromkeys(paths))
