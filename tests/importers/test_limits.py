import io

import pytest

from cockpit.errors import CockpitError
from cockpit.importers import files
from cockpit.importers.dialects import Dialects


@pytest.mark.parametrize(
    ("opening", "item"),
    [
        ("", '{"message": "m", "location": {"path": "a"}}\n'),
        ('{"diagnostics": [', '{"message": "m", "location": {"path": "a"}},'),
        (
            '{"version": "2.1.0", "runs": [{"results": [',
            '{"message": {"text": "m"}, "ruleId": "R"},',
        ),
        ("[", '{"id": 1, "body": "b", "user": {"login": "bot"}},'),
    ],
)
def test_a_file_far_over_the_limit_is_refused_before_its_end_is_read(monkeypatch, opening, item):
    monkeypatch.setattr(files, "MAX_FINDINGS", 10)
    broken_at_its_end = io.BytesIO(f"{opening}{item * 50}!".encode())
    with pytest.raises(CockpitError, match="limit of 10 findings"):
        files.SavedFiles(Dialects({})).add("report.json", broken_at_its_end)
