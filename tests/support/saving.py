"""The ways in which people save one text file."""

import pytest

as_people_save = pytest.mark.parametrize(
    "save",
    [
        pytest.param(lambda text: text.encode("utf-8-sig"), id="bom"),
        pytest.param(lambda text: text.replace("\n", "\r\n").encode(), id="crlf"),
        pytest.param(lambda text: text.replace("\n", "\r\n").encode("utf-16"), id="powershell"),
        pytest.param(lambda text: text.replace("\n", " \t\n\n \n  ").encode(), id="blanks"),
        pytest.param(lambda text: text.rstrip().encode(), id="no last newline"),
        pytest.param(lambda text: b"# caf\xe9\n" + text.encode(), id="latin-1 comment"),
    ],
)
