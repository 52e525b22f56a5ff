"""Where the names of earlier releases are now, and the import hook that serves them.

Each line of `MOVED` leads from a released name to today's, both without `cockpit.`:

    "old.module": "new.module"
    "old.module:name": "new.module:name"     a name that did not go where its module went
    "old.module:name": "_adapters:name"      its arguments or its result have changed
    "module:Class.old": "new" or "part.new"  a member, under the class's path of today
    "module:Class.old": "_adapters:name"     a member that has changed or gone

Every command imports this module, so it imports next to nothing itself.
"""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import CodeType, ModuleType

TYPE_CHECKING = False  # `typing` takes longer to import than all of this
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

MOVED = {
    "tui.diff.layout:is_same": "tui.diff.kinds:is_same",
    "tui.diff.screen:DiffScreen.do_unfold": "_adapters:do_unfold",
    "tui.diff.view:DiffView.do_unfold": "unfold",
    "actions.agent.exchanges:settle": "actions.agent.exchanges:finish_exchange",
    "actions.agent.live:alone_on": "actions.agent.live:holding_run_lock",
    "actions.agent.setup": "workspace.agent",
    "actions.agent.setup:hire": "workspace.agent:open_agent",
    "actions.backoff": "workspace.backoff",
    "actions.backoff:after": "workspace.backoff:health_after",
    "actions.brief": "actions.author.brief",
    "actions.checkout": "actions.code.checkout",
    "actions.checkout:Checkout": "_adapters:Checkout",
    "actions.checkout:checkout": "_adapters:checkout",
    "actions.clones": "workspace.clones",
    "actions.code": "actions.code.read",
    "actions.config": "actions.admin.config",
    "actions.conversation": "actions.publish.threads",
    "actions.conversation:read_conversation": "actions.proposals.comments:read_conversation",
    "actions.demo": "actions.admin.demo",
    "actions.demo.build": "actions.admin.demo.build",
    "actions.doctor": "actions.admin.doctor",
    "actions.fetch": "workspace.fetch",
    "actions.forges": "workspace.forge_access",
    "actions.gate": "actions.gate.check",
    "actions.gate:gate": "actions.gate.check:check_gate",
    "actions.hearing": "actions.proposals.comment_proposals",
    "actions.hearing:Imported": "actions.proposals.importing:Imported",
    "actions.hearing:hear_conversation": "actions.proposals.comment_proposals:collect_from_conversation",
    "actions.hearing:import_files": "actions.proposals.importing:import_files",
    "actions.inbox": "actions.inbox.listing",
    "actions.inbox:Health": "workspace.health:Health",
    "actions.inbox:Standing": "actions.inbox.listing:PollStatus",
    "actions.inbox:healths": "workspace.health:healths",
    "actions.inbox:standing": "actions.inbox.listing:poll_status",
    "actions.inbox:unpushed_counts": "workspace.health:unpushed_counts",
    "actions.judge": "actions.proposals.judge",
    "actions.lookup": "actions.inbox.lookup",
    "actions.lookup:Found": "workspace.observations:Found",
    "actions.lookup:refresh": "workspace.observations:refresh",
    "actions.lookup:stored": "workspace.stored_rows:stored",
    "actions.memory": "workspace.ui_state",
    "actions.notebook": "workspace.round_reader",
    "actions.notebook:Notebook": "workspace.round_reader:RoundReader",
    "actions.notes": "actions.rounds.notes",
    "actions.observe": "workspace.observations",
    "actions.pile": "actions.proposals.collect",
    "actions.placing": "actions.code.placing",
    "actions.poll": "actions.inbox.poll",
    "actions.proposals": "actions.proposals.triage",
    "actions.prune": "actions.admin.prune",
    "actions.reading": "actions.code.progress",
    "actions.record": "actions.rounds.record",
    "actions.retro": "actions.proposals.scores",
    "actions.rounds": "workspace.round_cache",
    "actions.rounds:count_unpushed": "_adapters:count_unpushed",
    "actions.rounds:save_rounds": "_adapters:save_rounds",
    "actions.runs": "workspace.runs",
    "actions.send": "actions.publish.send",
    "actions.send:Letter": "actions.publish.send:OutgoingReview",
    "actions.send:send": "_adapters:send",
    "actions.share": "actions.publish.share",
    "actions.share:push": "_adapters:push",
    "actions.share:sync": "_adapters:sync",
    "actions.stats": "actions.proposals.scores",
    "actions.steps": "workspace.undo",
    "actions.steps:clear_news": "actions.inbox.settle:clear_news",
    "actions.steps:done": "actions.inbox.settle:done",
    "actions.steps:reopen": "actions.inbox.settle:reopen",
    "actions.steps:skip": "actions.inbox.settle:skip",
    "actions.triage": "actions.rounds.findings",
    "actions.triage:conclude": "_adapters:conclude",
    "actions.workspace": "workspace.workspace",
    "actions.workspace:KnownClone": "workspace.known_clones:KnownClone",
    "actions.workspace:Workspace": "_adapters:OpenedWorkspace",
    "actions.writers": "workspace.writers",
    "agents.adapters": "agents.runtime.adapters",
    "agents.answers": "agents.pipeline.answers",
    "agents.documents.verifier:coded": "agents.documents.verifier:first_code_in",
    "agents.ledger": "agents.pipeline.ledger",
    "agents.ledger:Entry": "agents.pipeline.ledger:ReaderWork",
    "agents.ledger:Said": "agents.pipeline.ledger:ThreadText",
    "agents.ledger:some": "agents.pipeline.ledger:name_some",
    "agents.outcome": "agents.pipeline.outcome",
    "agents.pipeline.challenge": "agents.pipeline.merge",
    "agents.pipeline.claims:enter": "agents.pipeline.claims:add_candidate",
    "agents.pipeline.convergence": "agents.pipeline.review",
    "agents.pipeline.convergence:newly_grave": "agents.pipeline.review:new_blocking_titles",
    "agents.plans": "agents.pipeline.plans",
    "agents.process": "agents.runtime.process",
    "agents.program": "agents.runtime.program",
    "agents.prompt": "agents.runtime.prompt",
    "agents.room": "agents.runtime.room",
    "agents.runner": "agents.runtime.runner",
    "agents.schema": "agents.runtime.schema",
    "agents.source": "agents.runtime.source",
    "cli.agent_parser": "cli.agent",
    "cli.agent_parser:add_agent_commands": "_adapters:add_agent_commands",
    "cli.arguments:Commands": "_adapters:Commands",
    "cli.completion": "cli.admin.completion",
    "cli.config": "cli.admin.config",
    "cli.documents": "documents",
    "cli.finding": "cli.rounds.finding",
    "cli.inbox": "cli.inbox.rows",
    "cli.inbox:run_poll": "cli.inbox.polling:run_poll",
    "cli.note": "cli.rounds.note",
    "cli.reviewers": "cli.proposals",
    "cli.round": "cli.rounds.record",
    "cli.round:run_brief": "cli.author:run_brief",
    "cli.round:run_checkout": "cli.code:run_checkout",
    "cli.round:run_diff": "cli.code:run_diff",
    "cli.round:run_gate": "cli.gate:run_gate",
    "cli.send": "cli.publish",
    "cli.show": "cli.inbox.show",
    "cli.upkeep": "cli.admin.upkeep",
    "forges.api": "forges.http",
    "forges.api:Api": "forges.github.api:GitHubApi",
    "forges.kinds": "forges.registry",
    "forges.kinds:Kind": "forges.registry:ForgeKind",
    "forges.local.forge:Pair": "forges.local.measuring:Pair",
    "forges.protocol:NotFound": "forges.protocol:NotOnForge",
    "forges.protocol:Refused": "forges.protocol:Declined",
    "git.note_index": "git.notes.index",
    "git.note_remote": "git.notes.remote",
    "git.notes": "git.notes.tree",
    "git.objects": "git.objects.protocol",
    "git.objects:Entry": "git.objects.protocol:TreeEntry",
    "git.objects:open_objects": "git.repo:open_objects",
    "git.objects_exe": "git.objects.executable",
    "git.objects_lib": "git.objects.library",
    "git.remotes:talk": "git.remotes:run_on_network",
    "git.since": "git.interdiff",
    "review.adoption": "review.proposals.adoption",
    "review.anchor": "review.model.anchor",
    "review.authorship": "review.rounds.authorship",
    "review.chain": "review.rounds.chain",
    "review.chain:belongs": "review.rounds.belonging:belongs",
    "review.chain:fold": "review.model.round:fold",
    "review.chain:identify": "review.rounds.chain:with_uids",
    "review.chain:split_lives": "review.rounds.belonging:split_by_branch_reuse",
    "review.chain:stuck": "review.rounds.chain:is_stuck",
    "review.conversation": "review.model.conversation",
    "review.diff": "review.model.diff",
    "review.diff:Kind": "review.model.diff:LineKind",
    "review.errors": "errors",
    "review.finding": "review.model.finding",
    "review.finding:GRADED": "_adapters:GRADED",
    "review.follow": "review.code.follow",
    "review.gate": "review.gate.verdict",
    "review.gists": "review.proposals.bot_summary",
    "review.grouping": "review.proposals.duplicates",
    "review.history": "review.inbox.history",
    "review.history:Entry": "review.inbox.history:HistoryEntry",
    "review.listing": "review.inbox.listing",
    "review.moves": "review.code.moves",
    "review.note_body": "review.rounds.note.body",
    "review.note_body:remark_uid": "review.rounds.remarks:remark_uid",
    "review.note_body:told_apart": "review.rounds.remarks:with_distinct_remark_ids",
    "review.note_labels": "review.rounds.note.labels",
    "review.note_merge": "review.rounds.note.merge",
    "review.note_merge:chains": "review.rounds.belonging:chains",
    "review.note_merge:joins": "_adapters:joins",
    "review.note_merge:same_request": "review.rounds.belonging:same_request",
    "review.note_reader": "review.rounds.note.reader",
    "review.note_writer": "review.rounds.note.writer",
    "review.pile": "review.proposals.collection",
    "review.pile:taken_in": "review.proposals.collection:with_proposals",
    "review.poll": "review.inbox.poll",
    "review.proposal": "review.model.proposal",
    "review.proposal:Kind": "review.model.proposal:PostKind",
    "review.receipt": "review.publish.receipt",
    "review.reconcile": "review.model.merging",
    "review.recording": "review.rounds.recording",
    "review.recording:absorb": "review.rounds.recording:join_rows",
    "review.reference": "review.model.reference",
    "review.request": "review.model.request",
    "review.retro": "review.proposals.scores.retro",
    "review.round": "review.model.round",
    "review.round:name_of": "review.model.identity:name_of",
    "review.round:same_person": "review.model.identity:same_person",
    "review.row": "review.model.row",
    "review.run": "review.model.run",
    "review.scorecard": "review.proposals.scores.tables",
    "review.sending": "review.publish.compose",
    "review.sending:is_mine": "review.rounds.authorship:is_mine",
    "review.stats": "review.proposals.scores.stats",
    "review.summary": "review.inbox.summary",
    "review.tally": "review.proposals.scores.tally",
    "review.terms": "review.proposals.similarity",
    "review.text": "text",
    "review.threads": "review.publish.threads",
    "review.triage": "review.rounds.findings",
    "review.turns": "review.inbox.status",
    "review.undo": "review.inbox.undo",
    "sources": "importers",
    "sources.dialects": "importers.dialects",
    "sources.fields": "importers.fields",
    "sources.files": "importers.files",
    "sources.github": "importers.github",
    "sources.markup": "importers.markup",
    "sources.paths": "importers.paths",
    "sources.posts": "importers.posts",
    "sources.posts:hear": "importers.posts:read_posts",
    "sources.rdjson": "importers.rdjson",
    "sources.reports": "importers.reports",
    "sources.reports:hear_report": "importers.reports:read_report",
    "sources.sarif": "importers.sarif",
    "sources.unfolding": "importers.unfolding",
    "sources.wording": "importers.wording",
    "store.history": "store.rows",
    "tui.agent.talk:Talk.do_next_choice": "_adapters:do_next_choice",
    "tui.agent.talk:Talk.do_previous_choice": "_adapters:do_previous_choice",
    "tui.app:Cockpit.hurrying": "gc_paused",
    "tui.app:Cockpit.is_home": "_adapters:is_home",
    "tui.bars": "tui.widgets.bars",
    "tui.blocks": "tui.widgets.blocks",
    "tui.cards": "tui.widgets.cards",
    "tui.detail": "tui.inbox.detail",
    "tui.detail.agent": "tui.inbox.detail.past",
    "tui.detail.block": "tui.inbox.detail.block",
    "tui.detail.content": "tui.inbox.detail.content",
    "tui.detail.header": "tui.inbox.detail.header",
    "tui.detail.others": "tui.inbox.detail.others",
    "tui.detail.pane": "tui.inbox.detail.pane",
    "tui.detail.past": "tui.inbox.detail.past",
    "tui.dialogs.dialog:Dialog.on_click": "_adapters:on_click",
    "tui.dialogs.dismiss": "tui.rounds.dismiss_form",
    "tui.dialogs.finding": "tui.rounds.finding_form",
    "tui.dialogs.finish": "tui.publish.finish_form",
    "tui.dialogs.help:Help.do_next_choice": "_adapters:do_next_choice",
    "tui.dialogs.help:Help.do_previous_choice": "_adapters:do_previous_choice",
    "tui.dialogs.kept": "tui.shell.kept",
    "tui.dialogs.reply": "tui.publish.threads",
    "tui.dialogs.send": "tui.publish.previews",
    "tui.dialogs.talk": "tui.agent.talk",
    "tui.flows": "tui.shell",
    "tui.flows.agent": "tui.agent.commands",
    "tui.flows.comparing": "tui.diff.commands",
    "tui.flows.findings": "tui.rounds.findings",
    "tui.flows.findings:go_to_code": "tui.inbox.commands:go_to_code",
    "tui.flows.finish": "tui.publish.finish",
    "tui.flows.general": "tui.inbox.general",
    "tui.flows.reading": "tui.diff.commands",
    "tui.flows.request": "tui.inbox.commands",
    "tui.flows.request:walk": "tui.walks:walk",
    "tui.flows.request:code_of": "tui.shell.code:code_of",
    "tui.flows.reviewers": "tui.proposals.commands",
    "tui.flows.sharing": "tui.publish.commands",
    "tui.flows.threads": "tui.publish.threads",
    "tui.flows.triage": "tui.rounds.triage",
    "tui.inbox.lines:letter_part": "tui.widgets.parts:letter_part",
    "tui.inbox.lines:size_parts": "tui.widgets.parts:size_parts",
    "tui.inbox.lines:verdict_part": "tui.widgets.parts:verdict_part",
    "tui.inbox.screen:InboxScreen.ahead": "app.ahead",
    "tui.jobs": "tui.shell.jobs",
    "tui.keyboard:key_name": "tui.shell.held:key_name",
    "tui.keymap": "tui.shell.keymap",
    "tui.keys": "tui.shell.keys",
    "tui.leaf": "tui.widgets.leaf",
    "tui.markdown": "tui.widgets.markdown",
    "tui.outside": "tui.shell.outside",
    "tui.page": "tui.shell.page",
    "tui.page:cockpit_of": "tui.shell.host:cockpit_of",
    "tui.page:is_group": "review.inbox.available:is_group",
    "tui.paint": "tui.widgets.paint",
    "tui.poller": "tui.shell.poller",
    "tui.preload": "tui.keyboard",
    "tui.proposal_cards": "tui.widgets.proposal_cards",
    "tui.rounds.dismiss_form:DismissForm.do_next_choice": "_adapters:do_next_choice",
    "tui.rounds.dismiss_form:DismissForm.do_previous_choice": "_adapters:do_previous_choice",
    "tui.rounds.finding_form:FindingForm.do_next_choice": "_adapters:do_next_choice",
    "tui.rounds.finding_form:FindingForm.do_previous_choice": "_adapters:do_previous_choice",
    "tui.scorecard": "tui.proposals.scorecard",
    "tui.search": "tui.dialogs.search",
    "tui.tabs": "tui.widgets.bars",
    "tui.theme": "tui.shell.theme",
    "tui.triage": "tui.proposals",
    "tui.triage.panes": "tui.proposals.panes",
    "tui.triage.screen": "tui.proposals.screen",
    "workspace.workspace:Workspace.clone_for": "clones.of",
    "workspace.workspace:Workspace.follow_rename": "clones.follow_rename",
    "workspace.workspace:Workspace.forge": "forges.connect",
    "workspace.workspace:Workspace.host_named": "forges.named",
    "workspace.workspace:Workspace.hosts": "forges.hosts",
    "workspace.workspace:Workspace.known_clones": "clones.known",
    "workspace.workspace:Workspace.repos_of": "clones.repos_of",
}

_PREFIX = "cockpit."
_NAMES: dict[str, dict[str, str]] = {}
"""The table's lines about names and members, by module."""
_PARENTS: set[str] = set()
"""The packages that a module has left."""


def install() -> None:
    """Serve the old names from now on."""
    for old, new in MOVED.items():
        module, _, name = old.partition(":")
        if name:
            _NAMES.setdefault(module, {})[name] = new
        else:
            _PARENTS.add(module.rpartition(".")[0])
    sys.meta_path.insert(0, _Finder())


def resolve(target: str) -> "Any":
    """Import what `module` or `module:name` stands for."""
    module, _, name = target.partition(":")
    return _walk(import_module(_PREFIX + module), name)


def _walk(start: "Any", dotted: str) -> "Any":
    for name in filter(None, dotted.split(".")):
        start = getattr(start, name)
    return start


class _Finder:
    """Finds the modules that the table mentions, and leaves all others to Python."""

    def find_spec(
        self, fullname: str, path: "Sequence[str] | None", target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not fullname.startswith(_PREFIX):
            return None
        name = fullname.removeprefix(_PREFIX)
        if not (name in MOVED or name in _NAMES or name in _PARENTS):
            return None
        spec = PathFinder.find_spec(fullname, path)
        # A folder without `__init__.py` is what a move leaves of a package: its `__pycache__`.
        if spec and spec.has_location:
            loader: Any = _ForwardingLoader(name, spec.loader)
            spec.loader = loader
            return spec
        loader = _AliasLoader(name)
        return ModuleSpec(fullname, loader, is_package=name in _PARENTS) if name in MOVED else None


class _AliasLoader:
    """Loads a path that has no file any more, as the very module that took its place.

    The old path gets a module of its own only where one object cannot serve both: when a name has
    another meaning in the new module, and for a package, whose children Python sets on it.
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        new, names = resolve(MOVED[self._name]), _NAMES.get(self._name, {})
        clash = any(n in vars(new) and vars(new)[n] is not resolve(names[n]) for n in names)
        _forward(module, self._name)  # in any case, since another thread may hold it already
        if clash or self._name in _PARENTS:
            return
        if names:
            _forward(new, self._name)
        sys.modules[module.__name__] = new  # `import` returns what it finds there afterwards

    def get_code(self, fullname: str) -> "CodeType | None":
        """The code that `python -m` runs."""
        from importlib.util import find_spec

        spec: Any = find_spec(_PREFIX + MOVED[self._name])
        code: CodeType | None = spec.loader.get_code(spec.name)
        return code


class _ForwardingLoader:
    """Loads a module of today as usual, and then gives it the names that it used to have."""

    def __init__(self, name: str, loader: "Any") -> None:
        self._name, self._loader = name, loader

    def __getattr__(self, attribute: str) -> "Any":
        return getattr(self._loader, attribute)

    def exec_module(self, module: "Any") -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _forward(module, self._name)
        for old, new in _NAMES.get(self._name, {}).items():
            owner, _, member = old.rpartition(".")
            if owner:
                setattr(getattr(module, owner), member, _OldMember(new))


def _forward(module: ModuleType, path: str) -> None:
    """Have `module` answer, on demand, for the names that were once at `path`."""
    names, home = _NAMES.get(path, {}), MOVED.get(path)
    fallback = vars(module).get("__getattr__")
    if home and module.__name__ == _PREFIX + home:
        home = None

    def __getattr__(name: str) -> "Any":
        if name == "__all__" and (home or names):  # for `from old.path import *`
            known = {*vars(module), *names, *(vars(resolve(home)) if home else ())}
            return sorted(n for n in known if n.isidentifier() and not n.startswith("_"))
        child = f"{path}.{name}"
        if child in MOVED:
            return resolve(child)
        if not name.startswith("__"):
            # `from package import submodule` asks here first, and must get the submodule.
            if PathFinder.find_spec(_PREFIX + child, vars(module).get("__path__", [])):
                return resolve(child)
            if name in names:
                return resolve(names[name])
            if home and hasattr(resolve(home), name):
                return resolve(f"{home}:{name}")
        if fallback:
            return fallback(name)
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    vars(module)["__getattr__"] = __getattr__


class _OldMember:
    """A released member of a class, which leads to an attribute of today's or to an adapter."""

    def __init__(self, target: str) -> None:
        self._target = target

    def __get__(self, instance: object, owner: type) -> "Any":
        if ":" in self._target:
            return resolve(self._target).__get__(instance, owner)
        if instance is None:
            return getattr(owner, self._target, self)
        return _walk(instance, self._target)

    def __set__(self, instance: object, value: object) -> None:
        holder, _, name = self._target.rpartition(".")
        setattr(_walk(instance, holder), name, value)
