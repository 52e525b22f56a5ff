"""What gh, GitHub's command-line tool, is logged in to."""

import os
import re
import subprocess
from pathlib import Path

CLOUD_TOKENS = ("GH_TOKEN", "GITHUB_TOKEN")
ENTERPRISE_TOKENS = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")


def default_host() -> str:
    return os.environ.get("GH_HOST", "").strip().lower()


def logins() -> dict[str, str]:
    """Each host, with its token if that is not in a keyring."""
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "gh"
    try:
        text = (Path(os.environ.get("GH_CONFIG_DIR") or config) / "hosts.yml").read_text("utf-8")
    except (OSError, UnicodeError):
        return {}
    hosts = {}
    for name, block in re.findall(r"^([\w.:-]+):[ \t]*\n((?:[ \t]+.*\n?)*)", text, re.MULTILINE):
        # The host's own token is the active account's. Those further in are other accounts'.
        indent = block[: len(block) - len(block.lstrip(" \t"))]
        token = re.search(rf"^{indent}oauth_token:[ \t]*(\S+)", block, re.MULTILINE)
        hosts[name.lower()] = token[1].strip("\"'") if token else ""
    return hosts


def token_for(host: str) -> str:
    """Before 2.17 gh has no `auth token`, and keeps every token in its file."""
    return _asked_of_gh(host) or logins().get(host, "")


def _asked_of_gh(host: str) -> str:
    # Gh would answer with one of these, even where it is another host's.
    hidden = (*CLOUD_TOKENS, *ENTERPRISE_TOKENS)
    try:
        answer = subprocess.run(
            ["gh", "auth", "token", "--hostname", host],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            env={name: value for name, value in os.environ.items() if name not in hidden},
            timeout=10,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if answer.returncode else answer.stdout.strip()
