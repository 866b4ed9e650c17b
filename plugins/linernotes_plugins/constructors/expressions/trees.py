"""A formula as a tree: a feature's name, a number, or a tuple of an operator and its arguments."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np

import linernotes as ln

from .operators import OPERATORS

Tree: TypeAlias = str | float | tuple[Any, ...]


def nodes(tree: Tree) -> Iterator[Tree]:
    """Every subtree, each before its arguments."""
    pending = [tree]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, tuple):
            pending.extend(node[:0:-1])


def size(tree: Tree) -> int:
    return 1 + sum(map(size, tree[1:])) if isinstance(tree, tuple) else 1


def parents(tree: Tree) -> tuple[str, ...]:
    """The features that it uses, in the order in which they first appear."""
    return tuple(dict.fromkeys(node for node in nodes(tree) if isinstance(node, str)))


def operators(tree: Tree) -> tuple[str, ...]:
    return tuple(dict.fromkeys(node[0] for node in nodes(tree) if isinstance(node, tuple)))


def evaluate(tree: Tree, columns: Mapping[str, Any]) -> Any:
    """Its values, or one number if it uses no feature. Overflow gives an infinity or NaN."""
    with np.errstate(all="ignore"):
        return _value(tree, columns)


def _value(tree: Tree, columns: Mapping[str, Any]) -> Any:
    if isinstance(tree, tuple):
        function = OPERATORS[tree[0]].function
        arguments = [_value(each, columns) for each in tree[1:]]
        # Python's own floats raise on 1 / 0 and on overflow.
        if all(type(each) is float for each in arguments):
            return float(function(*map(np.float64, arguments)))
        return function(*arguments)
    return columns[tree] if isinstance(tree, str) else tree


def in_units(tree: Tree, units: Mapping[str, tuple[float, float]]) -> Tree:
    """The tree with each `raw(feature)` worked out from the scaled feature's (centre, spread)."""
    if not isinstance(tree, tuple):
        return tree
    if tree[0] == "raw" and tree[1] in units:
        centre, spread = units[tree[1]]
        if not spread:
            return centre
        # Scaled values have float32's precision. What was 0 must be 0 again, for a division to see it.
        value, error = ("add", tree[1], centre / spread), 1e-7 * abs(centre / spread)
        return ("if", ("sub", ("abs", value), error), ("mul", value, spread), 0.0)
    return (tree[0], *[in_units(each, units) for each in tree[1:]])


def checked(data: Any) -> Tree:
    """The tree in JSON values from anywhere, once it is well formed and within the limits."""
    left = ln.limits.MAX_FORMULA_NODES

    def build(node: Any, depth: int) -> Tree:
        nonlocal left
        if (left := left - 1) < 0:
            raise ln.LinernotesError(f"a formula may have at most {ln.limits.MAX_FORMULA_NODES} parts")
        if depth > ln.limits.MAX_FORMULA_DEPTH:
            raise too_deep()
        if isinstance(node, str):
            return node
        if type(node) in (int, float) and abs(node) < 1e308:
            return float(node)
        name = node[0] if isinstance(node, list | tuple) and node else None
        if not (isinstance(name, str) and name in OPERATORS and len(node) == OPERATORS[name].arity + 1):
            raise ln.LinernotesError("a formula holds something that is no feature, number or operator")
        return (name, *[build(each, depth + 1) for each in node[1:]])

    return build(data, 0)


def too_deep() -> ln.LinernotesError:
    return ln.LinernotesError(f"a formula may be nested at most {ln.limits.MAX_FORMULA_DEPTH} deep")
