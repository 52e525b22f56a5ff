"""What glab, GitLab's command-line tool, is logged in to."""

import os
import re
from pathlib import Path

from cockpit.forges.hosts import token_from

TOKENS = ("GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN")


def default_host() -> str:
    """It may be given as a URL."""
    return os.environ.get("GITLAB_HOST", "").strip().lower().rpartition("://")[2].partition("/")[0]


def logins() -> dict[str, str]:
    """Each host, with its token if that is not in a keyring."""
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "glab-cli"
    try:
        path = Path(os.environ.get("GLAB_CONFIG_DIR") or config) / "config.yml"
        text = path.read_text("utf-8-sig")
    except (OSError, UnicodeError):
        return {}
    hosts: dict[str, str] = {}
    name, is_inside = "", False
    for line in text.splitlines():
        if re.match(r"\w", line):
            name, is_inside = "", line.startswith("hosts:")
        elif found := is_inside and re.fullmatch(r"\s+([\w-]+[.:][\w.:-]+):\s*", line):
            hosts[name := found[1].lower()] = ""
        elif token := name and re.match(r"\s+token:\s*(?:!!\w+\s+)?([^\s!#]\S*)", line):
            hosts[name] = token[1].strip("\"'")
    return hosts


def token_for(host: str) -> str:
    if host not in (known := logins()):  # glab would answer with another host's
        return ""
    return token_from(["glab", "config", "get", "token", "--host", host], TOKENS) or known[host]
