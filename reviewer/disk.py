"""What the stores, readers and exports all need to know about files."""

import os
from pathlib import Path

SQLITE_HEADER = b"SQLite format 3\0"


def sync_new_file(path: Path) -> None:
    """Make a new file's name survive a power cut, and that of its folder, which may be new too."""
    for folder in (path.parent, path.parent.parent):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
