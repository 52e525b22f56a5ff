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
          REPOSITORY: ${{ github.repository }}
          EVENT: ${{ github.event_name }}
          RUN: ${{ github.run_number }}
        run: |
          export COCKPIT_HOME="$RUNNER_TEMP/cockpit-home"
          mkdir -p "$COCKPIT_HOME"
          host=${SERVER#*://}
          printf '[[forges]]\nkind = "gitea"\nhost = "%s"\napi = "%s/api/v1"\n' "${host%%/*}" "${SERVER%/}" > "$COCKPIT_HOME/config.toml"
          state=success
          cockpit gate "$NUMBER" --head "$HEAD_SHA" || state=failure
          # Gitea shows no result for a run that a review started, so that run sets its own.
          if [ "$EVENT" != pull_request ]; then
            curl --fail --silent --show-error --output /dev/null --header "Authorization: token $GITEA_TOKEN" \
              --data "state=$state" --data-urlencode "context=Review gate / gate (pull_request)" \
              --data-urlencode "target_url=${SERVER%/}/$REPOSITORY/actions/runs/$RUN" \
              "${SERVER%/}/api/v1/repos/$REPOSITORY/statuses/$HEAD_SHA" ||
              echo "The token of a fork's request cannot set the check. Run the last push's job again."
          fi
          [ "$state" = success ]
