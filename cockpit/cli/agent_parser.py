"""The commands and flags of agent reviews."""

from cockpit.cli.arguments import Commands


def add_agent_commands(commands: Commands) -> None:
    review = commands.add(
        "review", "have my agent draft a review, or read a plan", "agent", pr=False
    )
    review.set_defaults(misuse=review.error)
    request = review.add_argument("request", metavar="[PR]")
    focus = review.add_argument("focus", metavar="[FOCUS]", help="what to look at; `;` parts it")
    # With nargs="?", argparse would give up on a FOCUS that comes after a flag.
    request.required = focus.required = False
    kind = review.add_mutually_exclusive_group()
    for flag, help in (
        ("--quick", "one reader, and the checks"),
        ("--recheck", "only what changed since the last round"),
        ("--resume", "go on with the run that failed, whatever its kind"),
        ("--cancel", "end the run that is under way"),
        ("--report", "print all that the last run found, dismissed and covered"),
    ):
        kind.add_argument(flag, action="store_true", help=help)
    kind.add_argument("--doc", metavar="FILE", nargs="+", help="read a plan instead of a request")
    review.add_argument(
        "--spec", metavar="FILE", action="append", default=[], help="requirements to check"
    )
    for flag, help in (
        ("--record", "write the result as a round, marked as the agent's"),
        ("--receipt", "post a PASS comment if a full review earns one"),
        ("--fresh", "start over, although a failed run could be resumed"),
        ("--force", "run a fourth round or a third reading, or amend an agent's round"),
    ):
        review.add_argument(flag, action="store_true", help=help)
    export = commands.add("export", "write the latest review as markdown documents", "agent")
    for parser in (review, export):
        parser.add_argument("--out", metavar="DIR", help="for documents; default: review-docs")
    verify = commands.add("verify", "check review documents against the code", "agent", pr=False)
    verify.add_argument("files", metavar="FILE", nargs="+")
