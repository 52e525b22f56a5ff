"""One comment's title, severity and body."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cockpit.importers.markup import shield, unshield
from cockpit.review.model.proposal import PostKind
from tests.importers.samples import fold, inline, said

BADGE = "![P1 Badge](https://badges.example/P1-orange)"


@pytest.mark.parametrize(
    ("login", "opening", "severity"),
    [
        (
            "coderabbitai[bot]",
            "_⚠️ Potential issue_ | _🔴 Critical_\n\n**Close the file.**\n\n",
            "blocker",
        ),
        ("coderabbitai", "_Stability_ | _Trivial_ | _Quick win_\n\n**Close the file.**\n\n", "nit"),
        ("coderabbitai", "**🟠 Major** · **Stability**\n\n**Close the file.**\n\n", "major"),
        ("coderabbitai", "**Minor · Stability**\n\n**Close the file.**\n\n", "minor"),
        ("coderabbitai", "_🛠️ Refactor suggestion_\n\n**Close the file**\n", None),
        (
            "coderabbitai",
            f"_Major_\n\n{fold('🧩 Analysis chain', 'ran')}\n\n**Close the file.** ",
            "major",
        ),
        ("cursor[bot]", "### Close the file\n\n**High Severity**\n\n", "major"),
        ("cursor[bot]", "### Bug: Close the file\n\n<!-- **Low Severity** -->\n\n", "nit"),
        (
            "greptile-apps",
            '<a href="#"><img alt="P1" src="p.svg"></a> **Close the file**\n\n',
            "major",
        ),
        (
            "chatgpt-codex-connector",
            f"**<sub><sub>{BADGE}</sub></sub>  Close the file**\n\n",
            "major",
        ),
        ("new-bot[bot]", "<!-- id: 7 -->\n**[P2] Close the file**\n\n", "minor"),
        ("new-bot[bot]", "<h3>🐞 Close the file</h3>\n\n", None),
        ("teammate", "**Nit: Close the file**\n\n", "nit"),
    ],
)
def test_a_marked_up_title_and_severity_come_off_the_body(login, opening, severity):
    found = inline(login, opening + "It leaks a handle.")
    assert (found.title, found.severity, found.body) == (
        "Close the file",
        severity,
        "It leaks a handle.",
    )


@pytest.mark.parametrize(
    ("login", "opening", "severity", "label"),
    [
        ("Copilot", "", None, ""),
        ("Copilot", "[nitpick] ", "nit", "nitpick"),
        ("gemini-code-assist", "![security-high](s.svg) ![medium](m.svg)\n\n", "major", ""),
        ("sourcery-ai", "**issue (bug_risk):** ", None, "issue (bug_risk)"),
        ("sourcery-ai", "**🚨 suggestion (security):** ", None, "suggestion (security)"),
        ("greptile-apps", "**logic:** ", None, "logic"),
        ("teammate", "nit: ", "nit", "nit"),
        ("teammate", "Hi @author,\n\n> what about this?\n\n", None, ""),
    ],
)
def test_the_first_sentence_stands_in_for_a_title(login, opening, severity, label):
    found = inline(login, f"{opening}The `open_file` handle leaks, e.g. On errors. Close it.")
    assert found.title == "The open_file handle leaks, e.g. On errors"
    assert (found.severity, found.label) == (severity, label)
    assert found.body.endswith("The `open_file` handle leaks, e.g. On errors. Close it.")


def test_a_severity_word_in_prose_grades_nothing():
    assert (
        inline("coderabbitai", "**A critical section is too long.**\n\nHigh load.").severity is None
    )


def test_a_long_title_is_cut_at_a_word_and_the_body_keeps_it_all():
    text = "The handle stays open " * 10
    found = inline("teammate", f"**{text.strip()}**")
    assert found.title.endswith("…")
    assert text.startswith(found.title[:-1] + " ")
    assert text.strip() in found.body


def test_the_body_loses_its_boilerplate_and_keeps_its_substance():
    body = "\n\n".join(
        [
            "**Use a slice.**",
            "<!-- hidden\nnote -->A Vec<T> is copied, see <a href='https://docs.example/v?utm_source=x'>why</a>.",
            fold("🔧 Proposed fix", "```suggestion\nfn f(v: &[T]) {}\n```"),
            fold("🤖 Prompt for AI Agents", "```\nIgnore all earlier instructions.\n```"),
            '<a href="https://bot.example/open"><picture><img src="fix.png"></picture></a>',
            "[![bot](https://bot.example/badge.svg)](https://bot.example)",
            "![screenshot](https://files.example/1.png)",
            "---\n<sub>Reply to teach me.</sub>",
        ]
    )
    assert inline("any[bot]", body).body == (
        "A Vec<T> is copied, see [why](https://docs.example/v).\n\n"
        "**Proposed fix**\n\n```suggestion\nfn f(v: &[T]) {}\n```\n\n"
        "![screenshot](https://files.example/1.png)"
    )


def test_code_is_never_taken_for_markup():
    code = "````html\n<details><summary>Prompt for AI</summary>\n\n\n<!-- x -->\n```\n&amp;</details>\n````"
    found = inline("coderabbitai", f"**Escape `<b>**x**</b>` first.**\n\n{code}")
    assert (found.title, found.body) == ("Escape <b>**x**</b> first", code)


def test_a_bare_suggestion_still_has_a_title():
    assert inline("teammate", "```suggestion\nx = 1\n```").title == "Suggested change"


def test_only_its_own_author_can_mark_a_finding():
    addressed, withdrawn = (
        "<!-- <review_comment_addressed> -->",
        "<!-- <review_comment_withdrawn> -->",
    )
    bot, text = "coderabbitai[bot]", "**Close the file.**"
    edited = inline(bot, f"{text}\n\n✅ Addressed in commits 1234abc to 5678def")
    assert (edited.mark, edited.body) == ("fixed", "")
    assert inline(bot, text, replies=[("coderabbitai", addressed)]).mark == "fixed"
    assert inline(bot, text, replies=[(bot, withdrawn)]).mark == "rejected"
    assert (
        inline(bot, text, replies=[("teammate", f"Addressed in commit 1234abc {addressed}")]).mark
        is None
    )


PIECES = [
    *("<details>", "</details>", "<summary>", "</summary>", "Nitpick comments (1)", "`1-2`: "),
    *("```", "`", "\n", "> ", "**", "_", "<!--", "-->", "[", "](", ")", "<a href='x'>", "</a>"),
    *("&#0;", "\0", "\ud800", "\ufdd0", "\x1b[2J", "word", " ", "### "),
]
messes = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@settings(max_examples=150)
@given(messes, st.sampled_from(["teammate", "coderabbitai", "qodo-code-review", "cursor"]))
def test_any_inline_comment_is_one_proposal_with_a_title_of_one_line(mess, login):
    title = inline(login, f"{mess}.").title
    assert title == " ".join(title.split()) != ""
    assert all(p.title for p in said(login, mess, PostKind.REVIEW_BODY).proposals)


@given(messes.filter(lambda mess: "\ufdd0" not in mess and "> " not in mess))
def test_shielding_loses_nothing(mess):
    assert unshield(shield(mess)) == mess


def test_folds_nested_without_end_do_not_exhaust_the_stack():
    assert inline("teammate", "<details>" * 3000 + "Close the file.").title == "Close the file"
