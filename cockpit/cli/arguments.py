"""What the commands are declared with."""

import argparse
from typing import NoReturn

from cockpit.text import visible_line


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {visible_line(message)}\nSee `{self.prog} --help`.\n")


class Commands:
    """The subcommands of one parser."""

    def __init__(self, parser: Parser, module: str = "", *, required: bool = True) -> None:
        self._group = parser.add_subparsers(metavar="COMMAND", title="commands", required=required)
        self._module = module

    def add(
        self, name: str, help: str, module: str = "", *, pr: bool = True, json: bool = False
    ) -> Parser:
        parser: Parser = self._group.add_parser(
            name, help=help, description=help, allow_abbrev=False
        )
        parser.set_defaults(run=f"{module or self._module}:{name}", cause=parser.prog)
        parser.add_argument(
            "-C",
            dest="more_folders",
            action="append",
            help=argparse.SUPPRESS,
            default=argparse.SUPPRESS,
        )
        if pr:
            parser.add_argument("request", metavar="PR")
        if json:
            parser.add_argument("--json", action="store_true", help="print JSON")
        return parser

    def group(self, name: str, help: str, module: str) -> "Commands":
        return Commands(self._group.add_parser(name, help=help, description=help), module)


def word(text: str) -> str:
    return text.strip().lower().replace("_", "-")
