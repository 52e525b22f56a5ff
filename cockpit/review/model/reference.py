"""The ways to name a request, and a repository."""

import re
from typing import NamedTuple

from cockpit.review.model.repo_id import RepoId

_NAME = r"[\w.-]+"
_NUMBER = re.compile(rf"(?:(?P<slug>{_NAME}(?:/{_NAME})+)#|#|pull/)?(?P<number>[0-9]{{1,9}})")
# These are compiled on first use, since the app's start may need none.
_PAGE = (
    rf"https?://(?:www\.)?(?P<host>[^/@]+)/(?:{_NAME}/)*?(?P<slug>{_NAME}/{_NAME})"
    r"/pulls?/(?P<number>[0-9]{1,9})(?:[/?#.].*)?"
)
_REMOTE_URL = (
    r"(?i)(?P<scheme>https?|ssh|git|git\+ssh)://(?:[^/]*@)?"
    r"(?P<host>[\w.-]+|\[[0-9a-f:]+\])(?P<port>:[0-9]+)?/(?P<path>.+)"
)
_SCP_STYLE = r"(?:[^/@]+@)?(?P<host>\w[\w.-]*):(?!//)(?P<path>.+)"
_SLUG_AT_END = rf"(?:^|/)({_NAME}/{_NAME}?)(?:\.git)?/?$"


class Reference(NamedTuple):
    """What someone typed for PR. Bare digits may mean a number or a branch, so both are set."""

    number: int | None = None
    branch: str = ""
    slug: str = ""
    host: str = ""


def parse_reference(text: str) -> Reference:
    text = text.strip()
    if text.startswith("refs/heads/"):
        return Reference(branch=text.removeprefix("refs/heads/"))
    if "://" in text and (page := re.fullmatch(_PAGE, text)):
        return Reference(int(page["number"]), slug=page["slug"].lower(), host=page["host"].lower())
    if named := _NUMBER.fullmatch(text):
        branch = "" if "#" in text else text
        return Reference(int(named["number"]), branch, (named["slug"] or "").lower())
    return Reference(branch=text)


class Address(NamedTuple):
    """Where a remote's URL points."""

    host: str
    slug: str
    """The whole path, of any depth: `owner/name`, or `group/subgroup/name`."""
    ssh: bool

    @property
    def repo_id(self) -> RepoId:
        return RepoId(self.host, self.slug)


def parse_remote_url(url: str) -> Address | None:
    """None for a path, or for a URL that names no owner and repository."""
    if match := re.fullmatch(_REMOTE_URL, url):
        web = match["scheme"].lower().startswith("http")
        # A web port is part of the forge's address. An SSH port says nothing about it.
        port = match["port"] if web and match["port"] not in (None, ":80", ":443") else ""
        host, ssh = match["host"] + port, "ssh" in match["scheme"].lower()
    elif match := re.fullmatch(_SCP_STYLE, url):
        host, ssh = match["host"], True
    else:
        return None
    if not (end := re.search(_SLUG_AT_END, match["path"])):
        return None
    folders = filter(None, match["path"][: end.start()].split("/"))
    return Address(host, "/".join([*folders, end[1]]).lower(), ssh)
