"""doctor."""

from argparse import Namespace

from cockpit.actions.doctor import examine
from cockpit.cli.output import say_table


def run_doctor(args: Namespace) -> int:
    checks = list(examine(args.cwd))
    say_table([(check.grade, check.subject, check.text) for check in checks])
    return int(any(check.grade == "fail" for check in checks))
