"""The author's side on a forge: the brief, the walk, and answers as replies."""

from tests.support.driver import app_of
from tests.support.world import CHANGED


def reviewed(site):
    pull, me = site.open().ask(), site.reviewer()
    me.add("Wrong factor", "major", "app.py:10", "--body", "```suggestion\nvalue_10 = 70\n```")
    me.add("Far away", "minor", "README.md")
    for command in (("record", "1"), ("note", "push"), ("send", "1", "--yes")):
        me.run(*command)
    return pull, me


def as_author(site, monkeypatch):
    if site.kind != "gitea":
        site.tokens["the-authors"] = "author"
    token = "the-authors" if site.kind != "gitea" else site.server.tokens["author"]
    monkeypatch.setenv("FORGE_TOKEN", token)
    author = site.reviewer("teammate")
    author.git("config", "user.email", "author@example.com")
    author.git("fetch", "--quiet")
    author.git("checkout", "--quiet", "feature")
    return author


def test_answers_reach_a_reviewer_as_replies_and_only_once(hosted, monkeypatch):
    pull, me = reviewed(hosted)
    with monkeypatch.context() as context:
        author = as_author(hosted, context)
        author.run("finding", "answer", "1", "F1", "--fixed", "--text", "Now 70.")
        author.run("finding", "answer", "1", "F2", "--text", "```\nleft open")
        assert "F1, in its thread: Fixed. Now 70." in author.run("send", "1", "--dry-run")
        assert "Sent 2 answers." in author.run("send", "1", "--yes")
        assert "No answer of mine is left" in author.run("send", "1", "--yes")
    assert me.inbox()[pull.id]["why"] == "author answered"
    assert me.findings("1")["F1"]["answers"] == [{"by": "author", "fixed": True, "text": "Now 70."}]
    author.run("note", "push")
    me.run("poll")
    assert [len(finding["answers"]) for finding in me.findings("1").values()] == [1, 1]


async def test_the_walk_from_a_review_to_asking_again(hosted, monkeypatch):
    pull, me = reviewed(hosted)
    why = {"path": "app.py", "line": 11, "body": "Why?"}
    inline = [why if hosted.kind == "github" else tuple(why.values())]
    pull.review("teammate", "request-changes", "Needs a test.", inline)
    with monkeypatch.context() as context:
        author = as_author(hosted, context)
        brief = author.run("brief", "1")
        for words in ("value_10 = 70", "Needs a test", "from teammate): Why?"):
            assert words in brief
        assert brief.count("Needs a test") == 1
        assert author.show("1")["whose_move"] == "mine"
        async with app_of(author, "1") as app:
            await app.press("F")
            app.sees("answering 1 of 4", "a apply")
            await app.press("a")
            assert "value_10 = 70\n" in (author.folder / "app.py").read_text()
            await app.press("z")
            assert (author.folder / "app.py").read_text() == CHANGED
            await app.press("a", "f")
            while "Why?" not in app.text:
                await app.press("space")
            await app.press("c")
            await app.type("It is the spec", "enter")
            if (
                "Hand acme" not in app.text
            ):  # the forges list a review and its comment in other orders
                await app.press("space")
            app.sees("Commit and push", ", in its thread: It is the spec", "review: me, teammate")
            await app.press("enter")
            app.sees("Sent 2 answers, and asked me, teammate again")
        assert author.show("1")["whose_move"] == "reviewers'"
        assert "asked me, teammate to look again" in author.history("1")
    assert "asked again" in me.inbox()[pull.id]["why"]
    assert me.findings("1")["F1"]["answers"][0]["fixed"]
