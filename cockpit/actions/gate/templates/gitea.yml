# Make `Review gate / gate (pull_request)` a required check. It passes once a request meets .cockpit.toml.
name: Review gate

on:
  pull_request:
    types: [opened, synchronize, reopened, edited] # `edited` is a change of target, too
  pull_request_review:

permissions:
  contents: read
  pull-requests: read

env:
  NUMBER: ${{ github.event.pull_request.number }}
  HEAD_SHA: ${{ github.event.pull_request.head.sha }}

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      # The target, so that none of the request's code runs. Cockpit fetches the head, a fork's too.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          fetch-depth: 0
      - name: Install cockpit
        env:
          COCKPIT_SOURCE: @SOURCE@
        run: |
          python3 -I -m venv "$RUNNER_TEMP/cockpit"
          "$RUNNER_TEMP/cockpit/bin/pip" install --quiet "${COCKPIT_SOURCE:?Set this repository variable to the git+https URL of cockpit.}"
          echo "$RUNNER_TEMP/cockpit/bin" >> "$GITHUB_PATH"
      - name: Judge the head
        env:
          GITEA_TOKEN: ${{ github.token }}
          SERVER: ${{ github.server_url }}
        run: |
          export COCKPIT_HOME="$RUNNER_TEMP/cockpit-home"
          mkdir -p "$COCKPIT_HOME"
          host=${SERVER#*://}
          printf '[[forges]]\nkind = "gitea"\nhost = "%s"\napi = "%s/api/v1"\n' "${host%%/*}" "${SERVER%/}" > "$COCKPIT_HOME/config.toml"
          cockpit gate "$NUMBER" --head "$HEAD_SHA"
