"""A real Gitea on loopback."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2

from tests.support.tools import gitea_program

USERS = ("author", "me", "teammate", "reader")
_PASSWORD = "only-for-tests-1"
_PATIENCE = 120
_CONFIG = """\
RUN_USER = {user}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[repository]
DEFAULT_PRIVATE = private
[queue]
TYPE = channel
BATCH_LENGTH = 1
; A channel can lose track of an item, which leaves its request being checked for ever.
[queue.pr_patch_checker]
TYPE = level
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = true
[log]
LEVEL = Warn
"""


def until(ready, what):
    """Wait for Gitea's background work, of which it sends no word."""
    deadline = time.monotonic() + _PATIENCE
    while not (result := ready()):
        assert time.monotonic() < deadline, f"Gitea never got to {what}"
        time.sleep(0.05)
    return result


class GiteaServer:
    def __init__(self, url):
        self.url, self.tokens = url, {}
        self._client = httpx2.Client(base_url=f"{url}/api/v1", timeout=_PATIENCE, trust_env=False)

    def call(self, by, verb, path, body=None, check=True):
        token = self.tokens.get(by)
        login = {"auth": (by, _PASSWORD)}
        login = {"headers": {"Authorization": f"token {token}"}} if token else login
        response = self._client.request(verb, path, json=body, **login)
        if not response.is_success:
            assert not check, f"{verb} {path}: {response.status_code} {response.text}"
            return None
        return response.json() if response.content else True

    def token_with(self, login, scopes):
        token = {"name": " ".join(scopes), "scopes": scopes}
        made = self._client.post(f"/users/{login}/tokens", json=token, auth=(login, _PASSWORD))
        return made.json()["sha1"]

    def is_up(self):
        with suppress(httpx2.TransportError):
            return self._client.get("/version").is_success

    def populate(self):
        for name in ("admin", *USERS):
            if name != "admin":
                user = {"username": name, "email": f"{name}@example.com", "password": _PASSWORD}
                self.call("admin", "POST", "/admin/users", user | {"must_change_password": False})
            token = {"name": "tests", "scopes": ["all"]}
            self.tokens[name] = self.call(name, "POST", f"/users/{name}/tokens", token)["sha1"]
        self.call("author", "POST", "/orgs", {"username": "acme"})
        for name, member in (("core", "me"), ("design", "teammate"), ("guests", "reader")):
            right = "read" if member == "reader" else "write"
            units = ["repo.code", "repo.issues", "repo.pulls"]
            team = {"name": name, "includes_all_repositories": True, "permission": right}
            id = self.call("author", "POST", "/orgs/acme/teams", team | {"units": units})["id"]
            self.call("author", "PUT", f"/teams/{id}/members/{member}")


def _folder_that_anyone_can_reach():
    usual = Path(tempfile.gettempdir()).resolve()
    reachable = all(folder.stat().st_mode & 1 for folder in (usual, *usual.parents))
    return None if reachable or os.getuid() else "/tmp"


@contextmanager
def running_gitea():
    """Gitea refuses root, so under root it runs as nobody, from a copy that nobody can read."""
    program = gitea_program()
    user = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")
    with tempfile.TemporaryDirectory(prefix="gitea-", dir=_folder_that_anyone_can_reach()) as name:
        folder = Path(name)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        config, log = folder / "app.ini", folder / "log.txt"
        config.write_text(_CONFIG.format(user=user.pw_name, port=port, folder=folder))
        env = {"PATH": f"{os.defpath}:{os.environ['PATH']}", "HOME": name, "USER": user.pw_name}
        # Each push starts Gitea three times for its hooks, and collecting garbage is half of that.
        env |= {"GOGC": "off", "GOMEMLIMIT": "1GiB"}
        options = {"cwd": folder, "env": env, "stdin": subprocess.DEVNULL}
        if not os.getuid():
            program = shutil.copy(program, folder)
            for path in (folder, config, program):
                os.chown(path, user.pw_uid, user.pw_gid)
            options |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        gitea = [program, "--work-path", folder, "--config", config]
        admin = ["--username=admin", f"--password={_PASSWORD}", "--email=admin@example.com"]
        for command in (["migrate"], ["admin", "user", "create", "--admin", *admin]):
            done = subprocess.run([*gitea, *command], capture_output=True, text=True, **options)
            assert done.returncode == 0, done.stdout + done.stderr
        with log.open("w") as output:
            process = subprocess.Popen([*gitea, "web"], stdout=output, stderr=output, **options)
        try:
            server = GiteaServer(f"http://127.0.0.1:{port}")
            until(lambda: process.poll() is not None or server.is_up(), "start")
            assert process.poll() is None, log.read_text()
            server.populate()
            yield server
        finally:
            process.kill()
            process.wait()
