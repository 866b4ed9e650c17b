"""Shorter formulas with the same values, wherever those are finite."""

from __future__ import annotations

import math
from typing import Any

from .trees import Tree, evaluate

EVEN = {"abs", "square", "sqrt", "log", "cos", "cosh"}
NEVER_NEGATIVE = {"abs", "square", "sqrt", "exp", "cosh", "sigmoid", "relu"}
COMMUTATIVE = {"add", "mul", "min", "max"}


def simplify(tree: Tree) -> Tree:
    """Formulas that differ only in the order of a sum, product, minimum or maximum come out the same."""
    return _node(tree[0], *map(simplify, tree[1:])) if isinstance(tree, tuple) else tree


def _node(name: str, *arguments: Any) -> Tree:
    """The simplest form of an operator over simple arguments."""
    if all(isinstance(each, float) for each in arguments):
        value = evaluate((name, *arguments), {})
        return value if math.isfinite(10 * value) else (name, *arguments)
    if name == "if":
        test, a, b = arguments
        return (a if test > 0 else b) if isinstance(test, float) else a if a == b else (name, test, a, b)
    return _unary(name, *arguments) if len(arguments) == 1 else _binary(name, *arguments)


def _head(tree: Tree) -> str:
    return tree[0] if isinstance(tree, tuple) else ""


def _unary(name: str, a: Any) -> Tree:
    if name in EVEN and _head(a) in ("neg", "abs"):
        return _node(name, a[1])
    if name in ("abs", "relu", "lrelu") and _head(a) in NEVER_NEGATIVE:
        return a
    if name == "neg" and _head(a) == "neg":
        return a[1]
    return (name, a)


def _binary(name: str, a: Any, b: Any) -> Tree:
    if name in COMMUTATIVE and (isinstance(a, float), repr(a)) > (isinstance(b, float), repr(b)):
        a, b = b, a
    if a == b:
        same: dict[str, Any] = {
            "add": ("mul", a, 2.0),
            "sub": ("add", 0.0, 0.0),
            "mul": ("square", a),
            "div": ("abs", 1.0),
        }
        if name in same:
            return _node(*same[name])
        if name in ("min", "max"):
            return a
    if name in ("add", "sub"):
        opposite = "sub" if name == "add" else "add"
        if b == 0.0:
            return a
        if a == 0.0:
            return _node("neg", b)
        if _head(b) == "neg" or (isinstance(b, float) and b < 0):
            return _node(opposite, a, _node("neg", b))
        if name == "add" and _head(a) == "neg":
            return _node("sub", b, a[1])
    if b == 1.0 and name in ("mul", "div", "pow"):
        return a
    if b == 0.0 and name in ("mul", "div", "pow", "max"):
        return _node("relu", a) if name == "max" else 0.0 if name == "mul" else 1.0
    if name == "pow" and b == 2.0:
        return _node("square", a)
    return (name, a, b)
