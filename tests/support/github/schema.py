"""Running a query against GitHub's published GraphQL schema, within GitHub's limits."""

import json
from functools import cache

import graphql
from graphql.validation import OverlappingFieldsCanBeMergedRule, specified_rules

from tests.support.github.model import Refusal
from tests.support.tools import github_schemas

MAX_NODES = 500_000
# Queries that GitHub accepts break this one rule.
_RULES = [rule for rule in specified_rules if rule is not OverlappingFieldsCanBeMergedRule]


@cache
def _schema():
    published = json.loads((github_schemas() / "graphql.json").read_bytes())
    return graphql.build_client_schema(published, assume_valid=True)


@cache
def _checked(query):
    document = graphql.parse(query)
    return document, graphql.validate(_schema(), document, _RULES)


def scope_errors(query, scopes):
    """Without `read:org`, GitHub refuses a query that names a team's field before running it."""
    types, errors = graphql.TypeInfo(_schema()), []

    class Fields(graphql.Visitor):
        def enter_field(self, node, *_):
            if types.get_parent_type().name == "Team" and node.name.value != "__typename":
                message = (
                    "Your token has not been granted the required scopes to execute this query. "
                    f"The '{node.name.value}' field requires one of the following scopes: "
                    f"['read:org'], but your token has only been granted the: {scopes} scopes."
                )
                errors.append({"type": "INSUFFICIENT_SCOPES", "message": message})

    graphql.visit(_checked(query)[0], graphql.TypeInfoVisitor(types, Fields()))
    return errors


def run(query, variables, root):
    """The answer, and the most nodes that the query could ask for."""
    document, errors = _checked(query)
    assert not errors, errors
    fragments = {d.name.value: d for d in document.definitions if d.kind == "fragment_definition"}
    (operation,) = (d for d in document.definitions if d.kind == "operation_definition")
    nodes = _count(operation, fragments, variables)
    assert nodes <= MAX_NODES, f"This query asks for {nodes} nodes"
    result = graphql.execute_sync(
        _schema(), document, root, variable_values=variables, field_resolver=_resolve
    )
    answer = {"data": result.data}
    for error in result.errors or ():
        if not isinstance(error.original_error, Refusal):
            raise error
        told = {"type": error.original_error.kind, "path": error.path, "message": error.message}
        answer.setdefault("errors", []).append(told)
    return answer, nodes


def _count(node, fragments, variables):
    if node.kind == "fragment_spread":
        node = fragments[node.name.value]
    selections = node.selection_set.selections if node.selection_set else ()
    inner = sum(_count(selection, fragments, variables) for selection in selections)
    for argument in getattr(node, "arguments", None) or ():
        if argument.name.value in ("first", "last", "ids"):
            value = graphql.value_from_ast_untyped(argument.value, variables)
            size = len(value) if isinstance(value, list) else value
            assert 1 <= size <= 100, f"`{argument.name.value}` must be from 1 to 100, not {size}"
            return size * (1 + inner)
    return inner


def _resolve(source, info, **arguments):
    """A source is a dict. A field that it lacks is an error, so nothing passes by being null."""
    value = source[info.field_name]
    paging = {key: arguments.pop(key) for key in ("first", "last", "after") if key in arguments}
    if callable(value):
        value = value(**arguments)
    if isinstance(value, Refusal) or not graphql.get_named_type(info.return_type).name.endswith(
        "Connection"
    ):
        return value
    return _connection(*value if isinstance(value, tuple) else (value, lambda x: x), **paging)


def _connection(items, view, most=None, first=None, last=None, after=None):
    """`items` is a list, of which `most` can be paged to. `view` turns a page's into sources."""
    total, items = len(items), items if last else items[:most]
    start = max(len(items) - last, 0) if last else int(after or 0)
    end = len(items) if last else min(start + (first or 0), len(items))

    def nodes():
        assert first or last, "A connection's nodes need `first` or `last`"
        return [view(item) for item in items[start:end]]

    page = {"hasNextPage": end < len(items), "endCursor": str(end) if end > start else None}
    return {"nodes": nodes, "pageInfo": page, "totalCount": total, "issueCount": total}
