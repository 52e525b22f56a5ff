"""A review, written against version 0.1.0. It runs in a clone whose remote has `feature`.

It prints JSON that holds no commit id. `program.json` is what version 0.1.0 printed.
"""

import json
import pickle
import re
import subprocess
from pathlib import Path

import cockpit.actions.poll
from cockpit.actions.notebook import Notebook
from cockpit.actions.record import AlreadyRecorded, record
from cockpit.actions.workspace import Workspace
from cockpit.review.errors import CockpitError
from cockpit.review.finding import Finding, Outcome, Severity
from cockpit.review.note_reader import read_note
from cockpit.review.note_writer import write_note
from cockpit.review.round import Verdict

import cockpit.review.gate
from cockpit.actions import checkout, inbox, lookup, notes, share, steps, triage
from cockpit.actions.code import open_code
from cockpit.actions.gate import gate
from cockpit.actions.rounds import save_rounds

seen = {}
workspace = Workspace(Path.cwd(), local_only=True)
cockpit.actions.poll.poll(workspace)
seen["inbox"] = [[row.request.branch, row.status] for row in inbox.rows_in_order(workspace)]
seen["forges"] = [workspace.hosts, workspace.host_named("example.test")]

row = lookup.find(workspace, "feature").row
clone = workspace.clone_for(row)
seen["clone"] = [
    clone == workspace.clone,
    workspace.repos_of(clone) == clone.repos,
    list(workspace.known_clones.all()) == [clone.path],
]
seen["gate before"] = gate(workspace, "feature").gate.headline

code = open_code(workspace, row.key)
anchor = triage.locate(code, "app.py:2")
step, added = triage.add(workspace, row.key, Finding("", "", Severity.MAJOR, "Leak", anchor), code)
seen["added"] = [step.label, added.id, added.by, added.anchor.path, added.anchor.line]
seen["pickled"] = pickle.loads(pickle.dumps(added)) == added

recorded = record(workspace, open_code(workspace, row.key), summary="One leak.")
seen["recorded"] = [recorded.step.label, recorded.round.number, recorded.round.verdict]
seen["gate after"] = gate(workspace, "feature").gate.word
try:
    record(workspace, open_code(workspace, row.key))
except AlreadyRecorded as error:
    seen["again"] = error.cause

triage.set_outcome(workspace, row.key, "F1", Outcome.ACCEPTED, "It is freed at exit.")
record(workspace, open_code(workspace, row.key), verdict=Verdict.APPROVE, force=True)
seen["push"] = [share.push(clone, workspace), share.push(clone)]
seen["sync"] = share.sync(clone, workspace)
report = gate(workspace, "feature")
seen["gate at last"] = [report.gate.headline, report.gate.opens, report.recorded_by]

row = save_rounds(workspace, clone, notebook=Notebook(clone), row=workspace.rows.get(row.key))
seen["gate of rounds"] = cockpit.review.gate.gate_of(row.rounds, row.request.head).headline
note = notes.show(clone.repo, row.request.head)
seen["note"] = write_note(read_note(row.request.head, note)) == note

done = checkout.checkout(workspace, row.key)
seen["checkout"] = [done.report, done.obstacles, done.outcome]
seen["head"] = (
    subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip() == row.request.head
)
seen["done"] = steps.done(workspace, row.key).after.status
try:
    lookup.find(workspace, "nothing")
except CockpitError as error:
    seen["unknown"] = [error.cause, error.remedy]

print(re.sub(r"\b[0-9a-f]{7,40}\b", "COMMIT", json.dumps(seen, indent=2)))
