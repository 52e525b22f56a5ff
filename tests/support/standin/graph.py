"""Running a query against a forge's published GraphQL schema."""

import graphql

from tests.support.standin.faults import Refusal


def execute(schema, document, root, variables, *, needs_size=True):
    """The answer. Only a `Refusal` is an error in it: any other is raised, and fails the test."""

    def resolve(source, info, **arguments):
        """A source is a dict. A field that it lacks is an error, so nothing passes as null."""
        value = source[info.field_name]
        paging = {key: arguments.pop(key) for key in ("first", "last", "after") if key in arguments}
        if callable(value):
            value = value(**arguments)
        is_list = graphql.get_named_type(info.return_type).name.endswith("Connection")
        if isinstance(value, Refusal) or not is_list:
            return value
        if not (needs_size or paging.keys() & {"first", "last"}):
            paging["first"] = 100
        return _connection(*value if isinstance(value, tuple) else (value, lambda x: x), **paging)

    result = graphql.execute_sync(
        schema, document, root, variable_values=variables, field_resolver=resolve
    )
    answer = {"data": result.data}
    for error in result.errors or ():
        if not isinstance(error.original_error, Refusal):
            raise error
        told = {"type": error.original_error.kind, "path": error.path, "message": error.message}
        answer.setdefault("errors", []).append(told)
    return answer


def _connection(items, view, most=None, first=None, last=None, after=None):
    """`items` is a list, of which `most` can be paged to. `view` turns a page's into sources."""
    total, items = len(items), items if last else items[:most]
    start = max(len(items) - last, 0) if last else int(after or 0)
    end = len(items) if last else min(start + (first or 0), len(items))

    def nodes():
        assert first or last, "A connection's nodes need `first` or `last`"
        return [view(item) for item in items[start:end]]

    page = {"hasNextPage": end < len(items), "endCursor": str(end) if end > start else None}
    return {"nodes": nodes, "pageInfo": page} | dict.fromkeys(
        ("totalCount", "issueCount", "count"), total
    )
