import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cockpit.errors import Refused
from cockpit.review.gate.signers import read_signers
from tests.support.keys import Key, ssh_keygen
from tests.support.saving import as_people_save


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return Key(tmp_path_factory.mktemp("keys"))


def signers(text):
    return read_signers(text.encode(errors="surrogateescape"), "allowed_signers")


@as_people_save
def test_the_file_is_made_clean_for_ssh_keygen(save, key):
    text = (
        f'# The team\nMe@Example.com,\t"B@example.com" {key.public} a "laptop\n'
        f'"*@Example.org, !ci@example.org"\tNAMESPACES="git,Cockpit-*",valid-after="20200101Z" {key.public}\n'
        f'"Release Team" Cert-Authority {key.public}\n'
    )
    read = read_signers(save(text), "allowed_signers")
    assert read.text == (
        key.line("me@example.com,b@example.com")
        + key.line(
            "*@example.org,!ci@example.org", 'namespaces="git,Cockpit-*",valid-after="20200101Z"'
        )
        + key.line('"release team"', "cert-authority")
    )
    assert read.addresses == {"me@example.com", "b@example.com", "release team"}
    assert read.keys_of("ME@example.com") == {key.fingerprint}
    assert read.keys_of("a@example.org") == frozenset()  # a wildcard does not say whose a key is
    assert read.keys_of("ci@example.org") == read.keys_of("release team") == frozenset()


def test_each_type_of_key_has_the_fingerprint_that_ssh_keygen_prints(tmp_path, key):
    kinds = [("rsa", 1024), ("ecdsa", 256), ("ecdsa", 384), ("ecdsa", 521)]
    keys = [key, *(Key(tmp_path, f"k{bits}", kind=kind, bits=bits) for kind, bits in kinds)]
    publics = [it.public for it in keys]
    # The public half of a hardware key is that of a plain one, and the name of an application.
    for plain in (keys[0], keys[2]):
        kind, encoded = plain.public.split()
        name = f"sk-{kind}@openssh.com"
        fields = base64.b64decode(encoded)[4 + len(kind) :]
        whole = len(name).to_bytes(4) + name.encode() + fields + b"\0\0\0\4ssh:"
        publics.append(f"{name} {base64.b64encode(whole).decode()}")
    printed = ssh_keygen("-l", "-f", "-", input="\n".join(publics).encode()).splitlines()
    read = signers("".join(f"me@example.com {public}\n" for public in publics))
    assert read.keys_of("me@example.com") == {line.split()[1] for line in printed}
    assert len(printed) == 7


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("{key} me@example.com", "no address"),
        ("me@example.com", "no key"),
        ("me@example.com ssh-ed25519", "no key"),
        ("me@example.com ssh-ed448 {encoded}", "no key"),
        ('"me@example.com {key}', "no key"),
        ("me@example.com ssh-rsa {encoded}", "cut short or altered"),
        ("me@example.com ssh-ed25519 {encoded:.64}", "cut short or altered"),
        ("me@example.com {key}AAAA", "cut short or altered"),
        ("me@example.com {key}…", "cut short or altered"),
        ("a@example.com b@example.com {key}", "`b@example.com` is not a valid option"),
        ("a@example.com;b@example.com {key}", "with commas between"),
        ("<me@example.com> {key}", "with commas between"),
        ("a,,b {key}", "with commas between"),
        ("caf\udce9@example.com {key}", "not UTF-8"),
        ("me namespaces=git {key}", "not a valid option"),
        ('me valid-before="2030-01-01" {key}', "YYYYMMDD"),
        ('me valid-before="20301301" {key}', "YYYYMMDD"),
        ('me namespaces="a",namespaces="b" {key}', "given twice"),
        ('me valid-after="20300101",valid-before="203001010000" {key}', "not later"),
    ],
)
def test_a_bad_line_is_named(key, line, said):
    with pytest.raises(Refused) as refusal:
        signers(key.line() + "\n" + line.format(key=key.public, encoded=key.public.split()[1]))
    assert str(refusal.value).startswith("allowed_signers, line 3: ")
    assert said in str(refusal.value)
    assert refusal.value.remedy


def test_a_file_past_the_limit_is_refused():
    with pytest.raises(Refused, match="allowed_signers is over the limit of 1 MB"):
        signers("#" * (2**20 + 1))


@given(st.lists(st.sampled_from([*'aB,"!*# \t\n\0\xa0', " KEY\n", " cert-authority"]), max_size=8))
def test_any_file_is_refused_by_line_or_reads_as_its_clean_copy_does(key, pieces):
    try:
        read = signers("".join([*pieces, " KEY"]).replace("KEY", key.public))
    except Refused as refusal:
        assert str(refusal).startswith("allowed_signers, line ")
    else:
        assert signers(read.text) == read
