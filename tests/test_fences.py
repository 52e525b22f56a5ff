import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from cockpit.fences import blank_fences, close_fence

LINES = ["```", "````", "~~~", "```py", "  ```", "    ```", "- a", "- ```", "> ```", "# h", "a", ""]
texts = st.lists(st.sampled_from(LINES), max_size=8).map("\n".join)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(texts)
def test_nothing_after_a_closed_text_is_code(text):
    assert MarkdownIt().render(f"{close_fence(text)}\n\nnext").endswith("<p>next</p>\n")
    assert close_fence(close_fence(text)) == close_fence(text)
    assert len(blank_fences(text)) == len(text)


@pytest.mark.parametrize("text", ["```\r\na\r\n```\r\n", "- ```\n  a\n  ```", "a ``` b", "    ```"])
def test_a_text_with_no_open_block_stays_as_it_is(text):
    assert close_fence(text) == text


def test_only_code_blocks_are_blanked():
    assert blank_fences("a\rb\n~~~\n```\n~~~\nc") == f"a\rb\n{' ' * 11}\nc"
    listed = "- a\n  ```\n  b\n  ```"
    assert blank_fences(listed).split() == ["-", "a"]
    assert blank_fences(listed, nested=False) == listed
