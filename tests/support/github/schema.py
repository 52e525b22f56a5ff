"""Running a query against GitHub's published GraphQL schema, within GitHub's limits."""

import json
from functools import cache

import graphql
from graphql.validation import OverlappingFieldsCanBeMergedRule, specified_rules

from tests.support.standin.graph import execute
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
    return execute(_schema(), document, root, variables), nodes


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
