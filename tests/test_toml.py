import tomli_w
from hypothesis import given
from hypothesis import strategies as st

from cockpit.toml import line_of, parse_toml

TEXT = st.lists(st.sampled_from([*"[]{}#'\"\\\n=a ", '"""', "[gate]\n", "key = 1\n"])).map("".join)
VALUES = st.recursive(TEXT | st.integers(), lambda inner: st.lists(inner, max_size=3), max_leaves=5)
TABLES = st.dictionaries(TEXT, VALUES, max_size=3)


@given(TABLES, TABLES, st.sampled_from(["\n", "\r\n"]))
def test_a_key_is_found_whatever_stands_before_it(other, same, newline):
    before = tomli_w.dumps({"other": other, "gate": same}, multiline_strings=True)
    before += "a1 = '''\nkey = ['\n''''' # it's [\na2 = '\\'\n"
    data = f"{before}key = [\n1]\nlast = 1".replace("\n", newline).encode()
    assert parse_toml(data, "file")["gate"]["key"] == [1]
    assert line_of(data, "gate", "key") == before.count("\n") + 1
