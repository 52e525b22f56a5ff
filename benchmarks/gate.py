"""The gate on a large request, under a full policy and under none.

    python -m benchmarks.gate [--runs N]

The two take turns, on the same commits and notes, and figures are medians.
"""

import argparse
import json
import os
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.repos import Site, commit, new_site

FILES, RULES, REVIEWERS = 3_000, 2_000, [f"reviewer{number}" for number in range(10)]
_SHAPES = ("/pkg_{}/", "pkg_{}/*.py", "**/pkg_{}/part_*", "*.ext{}")


def _rules(keys):
    """Rules of four shapes, each with two owners out of a hundred teams."""
    owners = (
        f"{_SHAPES[n % 4].format(n)} @acme/team{n % 100} @acme/team{n % 7}\n" for n in range(RULES)
    )
    people = [f'"@{name}" = ["{name}@example.com"]\n' for name in REVIEWERS]
    people += (f'"@acme/team{n}" = ["@{REVIEWERS[n % len(REVIEWERS)]}"]\n' for n in range(100))
    policy = f'[gate]\napprovals = {len(REVIEWERS)}\nowners = true\nsigners = "signers"\n[people]\n'
    signers = (f"{name}@example.com {(keys / f'{name}.key.pub').read_text()}" for name in REVIEWERS)
    return {
        ".cockpit.toml": policy + "".join(people),
        "CODEOWNERS": "".join(owners),
        "signers": "".join(signers),
    }


def _clone(origin, name):
    origin.run("git", "clone", "--quiet", ".", f"../{name}")
    clone = Site(origin.folder.with_name(name))
    clone.run("git", "config", "user.name", name)
    clone.run("git", "config", "user.email", f"{name}@example.com")
    return clone


def _approved(scratch):
    for name in REVIEWERS:
        Site(scratch).run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", f"{name}.key")
    paths = [f"pkg_{n % RULES}/part_{n}.py" for n in range(FILES)]
    stream = [
        commit("refs/heads/main", "Start", dict.fromkeys(paths, "old\n") | _rules(scratch)),
        commit("refs/heads/big", "Change all", dict.fromkeys(paths, "new\n"), "refs/heads/main"),
    ]
    origin = new_site(scratch / "origin", stream)
    for name in REVIEWERS:
        clone = _clone(origin, name)
        clone.run("git", "config", "gpg.format", "ssh")
        clone.run("git", "config", "user.signingkey", scratch / f"{name}.key")
        for command in ("note sync", "record big", "note push"):
            clone.run(*clone.command(*command.split()))
    return origin


def _without_policy(origin):
    origin.run("git", "clone", "--quiet", "--mirror", ".", "../plain")
    plain = Site(origin.folder.with_name("plain"))
    change = commit("refs/heads/main", "Drop the policy", {}, "refs/heads/main^0")
    plain.run("git", "fast-import", "--quiet", input=f"{change}D .cockpit.toml\n".encode())
    return plain


def _gate(clone):
    """How long it took, and how many requirements it found met."""
    start = time.perf_counter()
    told = json.loads(clone.run(*clone.command("gate", "big", "--json")))
    return time.perf_counter() - start, len(told["requirements"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=7)
    runs = parser.parse_args().runs
    os.environ |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    with tempfile.TemporaryDirectory(prefix="cockpit-benchmark-") as scratch:
        strict = _approved(Path(scratch))
        origins = {"policy": strict, "none": _without_policy(strict)}
        times = {(state, name): [] for state in ("new clone", "again") for name in origins}
        for run in range(runs):
            for name, origin in origins.items():
                clone = _clone(origin, f"ci-{name}-{run}")
                for state in ("new clone", "again"):
                    seconds, requirements = _gate(clone)
                    assert (requirements > 100) == (name == "policy")
                    times[state, name].append(seconds)
    for state in ("new clone", "again"):
        policy, none = (median(times[state, name]) for name in origins)
        told = f"{policy * 1000:.0f} ms, against {none * 1000:.0f} ms with no policy"
        print(f"gate, {state}: {told}: {policy / none:.2f}x (target 2)")


if __name__ == "__main__":
    main()
