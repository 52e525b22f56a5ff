"""People as git names them: `Name <address>`."""


def name_of(person: str) -> str:
    """The name in `Name <address>`."""
    return person.partition(" <")[0] or person


def same_person(one: str, other: str) -> bool:
    if "<" in one and "<" in other:
        return one.partition("<")[2].casefold() == other.partition("<")[2].casefold()
    return name_of(one).casefold() == name_of(other).casefold()
