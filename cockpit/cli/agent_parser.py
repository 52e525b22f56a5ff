"""The commands and flags of agent reviews."""

from cockpit.cli.arguments import Commands


def add_agent_commands(commands: Commands) -> None:
    pass
