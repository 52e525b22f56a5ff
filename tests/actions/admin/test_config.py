import subprocess

import pytest

from tests.support.world import Runner


@pytest.fixture
def user(tmp_path):
    """Outside any repository."""
    return Runner(tmp_path, tmp_path / "home")


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("poll_seconds", "30", 30),
        ("theme", "Cockpit-Light", "cockpit-light"),
        ("notify", "false", False),
        ("watch", "acme/app, acme/lib", ["acme/app", "acme/lib"]),
        ("agent.command", '["my-reviewer", "--json"]', ["my-reviewer", "--json"]),
        ("agent.model", "4", "4"),
        ("keys.skip", "9", "9"),
        ('repos."acme/app".push', "true", True),
    ],
)
def test_a_setting_is_saved_read_back_and_unset(user, name, typed, value):
    before = user.json("config")
    user.run("config", "set", name, typed)
    assert user.json("config")[name] == value
    assert "saved.toml" in next(
        line for line in user.run("config").split("\n") if line.startswith(name + " ")
    )
    user.run("config", "unset", name)
    assert user.json("config") == before


@pytest.mark.parametrize(
    ("name", "typed", "said"),
    [
        ("pol_seconds", "30", "the nearest is `poll_seconds`"),
        ("poll_seconds", "soon", "`poll_seconds`"),
        ("theme", "cockpit-lihgt", "The nearest is cockpit-light"),
        ("keys.skipp", "s", "the nearest is `skip`"),
        ("keys.skip", "ctrl-s", "is not a key"),
        ("a b", "1", "not the name of a setting"),
    ],
)
def test_a_bad_setting_is_refused_and_nothing_is_saved(user, name, typed, said):
    assert said in user.refused("config", "set", name, typed)
    assert not (user.home / "saved.toml").exists()


def test_the_users_file_wins_and_is_never_rewritten(user):
    user.configure("poll_seconds = 5  # mine\n")
    assert "that wins" in user.attempt("config", "set", "poll_seconds", "9").err
    assert float(user.run("config", "get", "poll_seconds")) == 5
    assert (user.home / "config.toml").read_text() == "poll_seconds = 5  # mine\n"
    assert "The nearest is `theme`" in user.refused("config", "get", "them")


def test_completion_offers_commands_and_requests_but_no_shell_words(author, me, tmp_path):
    author.propose("$(touch${IFS}ran)", {"x": "1"})
    me.run("poll")
    (tmp_path / "completion").write_text(me.run("completion", "bash"))
    # The script calls `cockpit`, which has to be this one.
    (tmp_path / "listed").write_text(me.run("completion", "requests"))

    def offered(*words):
        script = f"""cockpit() {{ cat ../listed; }}; source ../completion
            COMP_WORDS=(cockpit {" ".join(words)}); COMP_CWORD={len(words)}
            _shtab_cockpit; echo "${{COMPREPLY[*]}}" """
        return subprocess.run(
            ["bash", "-c", script], cwd=me.folder, capture_output=True, text=True
        ).stdout.split()

    assert offered("ski") == ["skip"]
    assert offered("note", "la") == ["latest"]
    assert offered("show", "''") == offered("review", "''") == ["feature"]
    assert not (me.folder / "ran").exists()
    (tmp_path / "listed").write_text(me.run("completion", "settings"))
    assert offered("config", "set", "keys.ski") == ["keys.skip"]
    assert offered("config", "get", "agent.ki") == ["agent.kind"]
    assert all("cockpit" in me.run("completion", shell) for shell in ("zsh", "fish"))


def test_a_closed_pipe_is_no_error(me):
    process = me.spawn("diff", "feature")
    process.stdout.close()
    assert (process.wait(), process.stderr.read()) == (0, b"")


def test_a_wrong_type_and_an_agents_short_name_are_told_in_plain_words(me):
    assert "expected a number, got text" in me.refused("config", "set", "poll_seconds", "soon")
    me.run("config", "set", "languages", "en,zh")
    assert me.run("config", "get", "languages") == '["en", "zh"]\n'
