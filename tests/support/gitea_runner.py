"""Takes jobs from the real Gitea as its Actions runner does, each with its event and its token."""

from datetime import UTC, datetime

import httpx2

from tests.support.gitea_server import until


class GiteaRunner:
    def __init__(self, site):
        self._url, self._headers = f"{site.url}/api/actions/runner.v1.RunnerService/", {}
        self._taken = {}
        token = site.call("admin", "POST", "/admin/actions/runners/registration-token")["token"]
        runner = self._call("Register", name="tests", token=token, labels=["ubuntu-latest"])
        self._headers = {f"x-runner-{key}": runner["runner"][key] for key in ("uuid", "token")}

    def _call(self, method, **body):
        answer = httpx2.post(self._url + method, json=body, headers=self._headers, trust_env=False)
        return answer.raise_for_status().json()

    def next_job(self):
        """Its `context` is what a workflow calls `github`."""
        return until(lambda: self._call("FetchTask").get("task"), "a job")

    def finish(self, head, state, log):
        """Report the job of a commit as ended, with its log. Jobs of other commits wait."""
        while head not in self._taken:
            job = self.next_job()
            self._taken[job["context"]["event"]["pull_request"]["head"]["sha"]] = job
        id, lines = self._taken.pop(head)["id"], log.decode().splitlines()
        now = datetime.now(UTC).isoformat()
        rows = [{"time": now, "content": line} for line in lines]
        self._call("UpdateLog", taskId=id, index=0, rows=rows, noMore=True)
        self._call(
            "UpdateTask", state={"id": id, "result": f"RESULT_{state.upper()}", "stoppedAt": now}
        )
