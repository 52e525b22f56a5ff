"""Takes jobs from the real Gitea as its Actions runner does, each with its event and its token."""

import httpx2

from tests.support.gitea_server import until


class GiteaRunner:
    def __init__(self, site):
        self._url, self._headers = f"{site.url}/api/actions/runner.v1.RunnerService/", {}
        token = site.call("admin", "POST", "/admin/actions/runners/registration-token")["token"]
        runner = self._call("Register", name="tests", token=token, labels=["ubuntu-latest"])
        self._headers = {f"x-runner-{key}": runner["runner"][key] for key in ("uuid", "token")}

    def _call(self, method, **body):
        answer = httpx2.post(self._url + method, json=body, headers=self._headers, trust_env=False)
        return answer.raise_for_status().json()

    def next_job(self):
        """Its `context` is what a workflow calls `github`."""
        return until(lambda: self._call("FetchTask").get("task"), "a job")
