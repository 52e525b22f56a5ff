"""Plain branches on a bare remote, driven with the same words as the hosted forges."""

import pytest

from tests.support.hosting import some_change


class Plain:
    kind = "local"

    def __init__(self, world):
        self.world, self.author = world, world.author

    def reviewer(self):
        return self.world.reviewer("me")

    def open(self, branch="feature", files=None):
        self.author.propose(branch, files or some_change(branch))
        return Branch(self.author, branch)


class Branch:
    def __init__(self, author, name):
        self._author, self.id = author, name

    @property
    def head(self):
        return self._author.rev(self.id)

    def ask(self):
        """A branch asks by being there."""
        return self

    def push(self, files):
        return self._author.update(self.id, files)

    def merge(self):
        self._author.git("push", "--quiet", "origin", f"{self.id}:main")


@pytest.fixture
def plain(world):
    return Plain(world)
