"""A program that was written against the release keeps working."""

import ast
import dataclasses
import inspect
import json
import os
import pickle
import re
import subprocess
import sys
from importlib import import_module
from inspect import Parameter
from pathlib import Path
from typing import get_type_hints

import pytest

import cockpit
from cockpit._moved import MOVED, _OldMember, resolve

RELEASED = Path(__file__).parent / "released"
SOURCE = Path(cockpit.__file__).parent
POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


def released_names():
    """Each module's names, with their parameters as they are written in the record, or None."""
    modules = {}
    for line in (RELEASED / "names.txt").read_text().splitlines():
        if line.startswith("cockpit"):
            names = modules[line] = {}
        elif line.startswith(" "):
            name, bracket, parameters = line.strip().removesuffix(")").partition("(")
            names[name] = re.findall(r"[^, ]+", parameters) if bracket else None
    return modules


def misfit(old, function):
    """Why some call that the `old` parameters allowed no longer fits, or None."""
    signature = inspect.signature(function)
    now = signature.parameters
    unnamed = old.index("/") if "/" in old else 0
    old = [p for p in old if p != "/"]
    star = next((i for i, p in enumerate(old) if p.startswith("*")), len(old))
    named = [p for p in old if not p.startswith("*")]
    positions = [name for name, p in now.items() if p.kind in POSITIONAL]
    if positions[unnamed:star] != [p.rstrip("=") for p in old[unnamed:star]]:
        return "its positional parameters differ"
    kinds = {p.kind for p in now.values()}
    if any(re.match(r"\*\w", p) for p in old) and (
        Parameter.VAR_POSITIONAL not in kinds or len(positions) != star
    ):
        return "its *arguments differ"
    if any(p.startswith("**") for p in old) and Parameter.VAR_KEYWORD not in kinds:
        return "it takes no **keywords"
    try:
        for given in (named, [p for p in named if not p.endswith("=")]):
            by_place = [p for p in given if p in old[:unnamed]]
            signature.bind(*by_place, **{p.rstrip("="): p for p in given if p not in by_place})
    except TypeError as error:
        return str(error)
    return None


def short(path):
    return path.removeprefix("cockpit.")


def faults_of(path, names):
    """What is broken in one released module, each with the line that mends it."""
    try:
        module = import_module(path)
    except ModuleNotFoundError as error:
        yield f'{path} does not import ({error}). Add or correct: "{short(path)}": "new.module",'
        return
    for name, parameters in names.items():
        owner_name, _, member = name.rpartition(".")
        try:
            owner = getattr(module, owner_name) if owner_name else module
        except (AttributeError, ImportError):
            continue  # the class has its own line
        key = f"{short(path)}:{name}"
        if owner_name:
            key = member_key(owner, member)
        try:
            found = getattr(owner, member)
        except (AttributeError, ImportError):
            if not (owner_name and has_field(owner, member)):
                target = "new_name" if owner_name else "new.module:name"
                yield f'{path}:{name} is gone. Add or correct: "{key}": "{target}",'
            continue
        if inspect.ismodule(found):
            yield f"{path}:{name} is hidden by a submodule of that name. Rename the submodule."
            continue
        if isinstance(found, _OldMember) and parameters is not None:
            found = member_behind(owner, MOVED[key])
        if parameters is not None and (why := misfit(parameters, inspect.unwrap(found))):
            yield (
                f"{path}:{name} took ({', '.join(parameters)}), and now {why}. Make what is new "
                f'optional and last, or write an adapter and add: "{key}": "_adapters:{member}",'
            )


def member_key(owner, member):
    """The table names a member under the class of today, and not under its adapter."""
    owner = next((c for c in owner.__mro__ if c.__module__ != "cockpit._adapters"), owner)
    return f"{short(owner.__module__)}:{owner.__name__}.{member}"


def member_behind(owner, dotted):
    """What `part.name` is on an instance, going by the annotations."""
    *parts, name = dotted.split(".")
    for part in parts:
        owner = get_type_hints(owner)[part]
    return getattr(owner, name)


def has_field(owner, name):
    return dataclasses.is_dataclass(owner) and name in {f.name for f in dataclasses.fields(owner)}


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_every_released_name_imports_and_takes_its_old_arguments():
    faults = [f for path, names in released_names().items() for f in faults_of(path, names)]
    if faults:
        pytest.fail("\n".join(["MOVED in cockpit/_moved.py is behind:", *faults]), pytrace=False)


def test_a_program_written_against_the_release_gets_the_same_results(me):
    env = os.environ | {"COCKPIT_HOME": str(me.home)}
    printed = python("-P", RELEASED / "program.py", cwd=me.folder, env=env)
    assert json.loads(printed) == json.loads((RELEASED / "program.json").read_text())


def test_every_line_of_the_table_is_obeyed():
    """A name of today can hide an old one that has not changed its path."""
    released = released_names()
    for old, new in MOVED.items():
        path, _, name = old.partition(":")
        if "." not in name:
            assert not name or name in released[f"cockpit.{path}"], f"{old} was never released."
            found = resolve(old)
            if name:
                assert found is resolve(new), f"Something else is called {old} now."


def test_an_old_path_is_the_module_itself():
    from cockpit.review.model import finding

    assert import_module("cockpit.review.finding") is finding
    assert import_module("cockpit.sources.sarif") is import_module("cockpit.importers.sarif")
    assert finding.__spec__.name == "cockpit.review.model.finding"


@pytest.mark.parametrize(
    "source",
    [
        "import cockpit.review.finding; assert cockpit.review.finding.Severity",
        "import cockpit.review.round; assert cockpit.review.finding.Severity",
        "import cockpit; assert cockpit.sources.sarif.__name__ == 'cockpit.importers.sarif'",
        "from cockpit.review import finding; assert finding.Severity",
        "from cockpit.review.gate import *; assert gate_of([], 'a').word == 'unreviewed'",
        "from cockpit.review.chain import *; assert split_lives and in_order",
        "from cockpit.git.notes import Notes, tree; assert Notes is tree.Notes",
        "import cockpit.tui.flows.agent, cockpit.tui.agent.commands as now;"
        "assert cockpit.tui.flows.agent is cockpit.tui.agent.commands is now",
    ],
)
def test_each_way_of_importing_works_in_a_new_process(source):
    python("-P", "-c", source)


def test_a_name_that_never_was_is_still_an_error():
    with pytest.raises(ModuleNotFoundError):
        import_module("cockpit.sources.nothing")
    for path in ("cockpit", "cockpit.review.gate", "cockpit.review.chain", "cockpit.actions.share"):
        assert not hasattr(import_module(path), "nothing")


def test_an_old_pickle_loads():
    from cockpit.review.model.diff import LineKind
    from cockpit.review.model.finding import Severity

    assert pickle.loads(b"ccockpit.review.finding\nSeverity\n(Vmajor\ntR.") is Severity.MAJOR
    assert pickle.loads(b"ccockpit.review.diff\nKind\n.") is LineKind


def test_an_old_path_runs_as_a_script():
    python("-P", "-m", "cockpit.review.finding")


def test_commands_are_declared_the_old_way():
    arguments = import_module("cockpit.cli.arguments")
    parser = arguments.Parser(prog="mine")
    commands = arguments.Commands(parser)
    commands.group("note", "notes", "note").add("log", "list them", json=True)
    import_module("cockpit.cli.agent_parser").add_agent_commands(commands)
    args = parser.parse_args(["note", "log", "42", "--json"])
    assert (args.run, args.cause, args.request, args.json) == (
        "note:log",
        "mine note log",
        "42",
        True,
    )
    assert parser.parse_args(["review", "42", "--quick"]).quick


def old_imports(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if is_gone(short(alias.name)))
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("cockpit"):
            module = short(node.module)
            for name in (alias.name for alias in node.names):
                child = short(f"{node.module}.{name}")
                # A module may still import a name that it no longer defines.
                forwarded = module in MOVED or f"{module}:{name}" in MOVED
                if (
                    is_gone(module)
                    or is_gone(child)
                    or (forwarded and not exists(child) and name not in vars(resolve(module)))
                ):
                    yield f"{node.module}.{name}"


def exists(module):
    path = SOURCE / module.replace(".", "/")
    return path.with_suffix(".py").exists() or (path / "__init__.py").exists()


def is_gone(module):
    return module in MOVED and not exists(module)


def test_the_project_itself_uses_no_old_name():
    tests = Path(__file__).parents[1]
    files = [*SOURCE.rglob("*.py"), *tests.rglob("*.py"), *tests.parent.glob("benchmarks/**/*.py")]
    ours = [file for file in files if file.parent != RELEASED]
    assert [(file.name, name) for file in ours for name in old_imports(file)] == []
