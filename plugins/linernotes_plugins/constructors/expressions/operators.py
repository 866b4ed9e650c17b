"""The operators of a formula. Each is defined for every real argument."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

# A divisor or a logarithm's argument this near 0 counts as 0.
TINY = 1e-12
LEAK = 0.01


@attrs.frozen
class Operator:
    """`latex` has #1, #2 and #3 for the arguments. A `monotone` operator keeps or reverses their order."""

    arity: int
    function: Callable[..., Any]
    latex: str = ""
    monotone: bool = False


def _divide(a: Any, b: Any) -> Any:
    return np.where(np.abs(b) > TINY, a / b, 1)


def _log(a: Any) -> Any:
    return np.log(np.maximum(np.abs(a), TINY))


def _power(a: Any, b: Any) -> Any:
    """The power of |a|. An odd exponent keeps the sign, and a negative power of 0 is 1, as 1 / 0 is."""
    size = np.abs(a)
    result = np.where((size <= TINY) & (b < 0), 1, size**b)
    return np.where((a < 0) & (b - 2 * np.floor(b / 2) == 1), -result, result)


def _sigmoid(a: Any) -> Any:
    return 1 / (1 + np.exp(-a))


OPERATORS = {
    "add": Operator(2, np.add, "#1 + #2"),
    "sub": Operator(2, np.subtract, "#1 - #2"),
    "mul": Operator(2, np.multiply, r"#1 \cdot #2"),
    "div": Operator(2, _divide, r"\frac{#1}{#2}"),
    "pow": Operator(2, _power, "{#1}^{#2}"),
    "neg": Operator(1, np.negative, "-#1", monotone=True),
    "abs": Operator(1, np.abs, r"\left|#1\right|"),
    "square": Operator(1, np.square),
    "sqrt": Operator(1, lambda a: np.sqrt(np.abs(a)), r"\sqrt{\left|#1\right|}"),
    "inv": Operator(1, lambda a: _divide(1, a), r"\frac{1}{#1}"),
    "log": Operator(1, _log, r"\log\left|#1\right|"),
    "exp": Operator(1, np.exp, monotone=True),
    "sin": Operator(1, np.sin),
    "cos": Operator(1, np.cos),
    "tan": Operator(1, np.tan),
    "sinh": Operator(1, np.sinh, monotone=True),
    "cosh": Operator(1, np.cosh),
    "tanh": Operator(1, np.tanh, monotone=True),
    "min": Operator(2, np.minimum),
    "max": Operator(2, np.maximum),
    "sigmoid": Operator(1, _sigmoid, monotone=True),
    "relu": Operator(1, lambda a: np.maximum(a, 0)),
    "lrelu": Operator(1, lambda a: np.maximum(a, LEAK * a), monotone=True),
    "swish": Operator(1, lambda a: a * _sigmoid(a)),
    "if": Operator(
        3, lambda test, a, b: np.where(test > 0, a, b), r"\operatorname{if}\left(#1 > 0, #2, #3\right)"
    ),
    # A feature in its own unit. `trees.in_units` replaces it before anything is evaluated.
    "raw": Operator(1, lambda a: a),
}

# How tightly each part of the infix form binds.
SUM, PRODUCT, SIGN, POWER, ATOM = range(5)
INFIX = {
    "add": ("+", SUM),
    "sub": ("-", SUM),
    "mul": ("*", PRODUCT),
    "div": ("/", PRODUCT),
    "pow": ("^", POWER),
}
