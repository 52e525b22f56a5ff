import re
from collections import defaultdict
from xml.etree import ElementTree

import pytest

from tests.support import scenes

pytestmark = pytest.mark.slow


def seen(svg):
    """A picture's lines and colours, without the details that differ between versions of Rich."""
    lines = defaultdict(str)
    for text in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text"):
        lines[text.get("y")] += re.sub(r"\s", "", text.text or "")
    return list(lines.values()), set(re.findall(r"fill[:=] ?\"?(#\w{6})", svg))


async def test_the_screenshots_show_the_app_as_it_is(tmp_path):
    fresh = await scenes.pictures(tmp_path)
    stored = {path.stem: path.read_text("utf-8") for path in scenes.FOLDER.glob("*.svg")}
    assert stored.keys() == fresh.keys(), "Run scripts/screenshots."
    for name, svg in fresh.items():
        assert seen(stored[name]) == seen(svg), f"{name}.svg is stale. Run scripts/screenshots."
