"""Files: replacing one in a single step, and finding those that ship with cockpit."""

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


def shipped(folder: str) -> Path:
    """A folder that is inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parent
    inside = package / f"_{folder}"
    return inside if inside.is_dir() else package.parent / folder
