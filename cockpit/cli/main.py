"""The `cockpit` command."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from cockpit.cli.output import warn
from cockpit.cli.parser import build_parser
from cockpit.review.errors import CockpitError
from cockpit.store.writer import writing_as


def main(argv: Sequence[str] | None = None) -> int:
    """Exit 0 is success, 1 is nothing found, refused or failed, and 2 is wrong usage."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    parser = build_parser()
    args = parser.parse_args(argv)
    if args.pr is not None and args.run != "app:app":
        parser.error("--pr opens the app, so it takes no command")
    module, _, name = args.run.partition(":")
    try:
        args.cwd = Path(*args.folders, *getattr(args, "more_folders", ())).absolute()
        with writing_as("cli", args.cause):
            code: int = getattr(import_module(f"cockpit.cli.{module}"), f"run_{name}")(args) or 0
        sys.stdout.flush()
    except CockpitError as error:
        warn(str(error))
        return 1
    except BrokenPipeError:
        # The reader has left, as `head` does. Without this, Python complains again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        warn(
            f"{error.filename or 'A file'}: {error.strerror}. Check the path, permissions and free space."
        )
        return 1
    except KeyboardInterrupt:
        return 130
    return code
