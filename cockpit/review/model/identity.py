"""People as git names them: `Name <address>`."""


def name_of(person: str) -> str:
    """The name in `Name <address>`."""
    return person.partition(" <")[0] or person


def same_person(one: str, other: str) -> bool:
    if "<" in one and "<" in other:
        return one.partition("<")[2].casefold() == other.partition("<")[2].casefold()
    return name_of(one).casefold() == name_of(other).casefold()


def address_of(person: str) -> str:
    """The address in `Name <address>`, in lower case. Text that has none stands for itself."""
    return (person.rpartition("<")[2].partition(">")[0].strip() or person.strip()).lower()
