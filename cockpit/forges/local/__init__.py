"""The branches and pull refs of a clone, with no account."""

HEAD_REF = "refs/pull/{number}/head"
