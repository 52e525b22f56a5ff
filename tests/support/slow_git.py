"""A git that can be slowed down, held up or made to fail."""

import shlex
import shutil
from pathlib import Path


class SlowGit:
    """Put `folder` first on the PATH."""

    def __init__(self, folder, delay=0):
        self.folder = Path(folder)
        self.folder.mkdir()
        git, sleep = (shlex.quote(shutil.which(name)) for name in ("git", "sleep"))
        here = shlex.quote(str(self.folder))
        (self.folder / "git").write_text(
            f"#!/bin/sh\n{sleep} {delay}\n"
            f"while [ -e {here}/held ]; do : >{here}/waiting; {sleep} 0.02; done\n"
            f"[ -e {here}/broken ] && echo 'fatal: out of order' >&2 && exit 128\n"
            f'exec {git} "$@"\n'
        )
        (self.folder / "git").chmod(0o755)

    def hold(self):
        (self.folder / "waiting").unlink(missing_ok=True)
        (self.folder / "held").touch()

    def is_waiting(self):
        return (self.folder / "waiting").exists()

    def release(self, broken=False):
        (self.folder / "broken").unlink(missing_ok=True)
        if broken:
            (self.folder / "broken").touch()
        (self.folder / "held").unlink(missing_ok=True)
