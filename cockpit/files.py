"""Replacing a file in one step, so that no reader sees half of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write, then rename it to `path`. A symlink there is replaced, not followed."""
    pending = path.with_name(f".{os.urandom(8).hex()}.pending")
    try:
        yield pending
        pending.replace(path)
    finally:
        pending.unlink(missing_ok=True)
