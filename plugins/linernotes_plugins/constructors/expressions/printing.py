"""Formulas as text, which the parser reads back, and as LaTeX."""

from __future__ import annotations

import re

from .operators import ATOM, INFIX, OPERATORS, POWER, SIGN
from .trees import Tree

PLAIN_NAME = r"[^\W\d][\w.]*"
ESCAPES = {c: "\\" + c for c in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
}


def quoted(name: str) -> str:
    """A feature's name as a formula spells it."""
    return name if re.fullmatch(PLAIN_NAME, name) else "`" + name.replace("`", "``") + "`"


def text(tree: Tree) -> str:
    if not isinstance(tree, tuple):
        return quoted(tree) if isinstance(tree, str) else _number(tree)
    name, *arguments = tree
    parts = [f"({text(each)})" if wrap else text(each) for each, wrap in zip(arguments, _brackets(tree))]
    if name in INFIX:
        return ("^" if name == "pow" else f" {INFIX[name][0]} ").join(parts)
    if name == "if":
        parts[0] += " > 0"
    return f"-{parts[0]}" if name == "neg" else f"{name}({', '.join(parts)})"


def latex(tree: Tree) -> str:
    if isinstance(tree, str):
        return r"\text{" + "".join(ESCAPES.get(letter, letter) for letter in tree) + "}"
    if not isinstance(tree, tuple):
        return re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", _number(tree))
    name, *arguments = tree
    wraps = _brackets(tree)
    if name == "div":
        wraps = [False, False]
    elif name == "pow":
        wraps[1] = False
    parts = [rf"\left({latex(each)}\right)" if wrap else latex(each) for each, wrap in zip(arguments, wraps)]
    if name == "pow" and not (isinstance(arguments[1], float) and arguments[1].is_integer()):
        parts[0] = rf"\left|{latex(arguments[0])}\right|"
    if template := OPERATORS[name].latex:
        return re.sub(r"#(\d)", lambda found: parts[int(found[1]) - 1], template)
    return rf"\operatorname{{{name}}}\left({', '.join(parts)}\right)"


def _number(value: float) -> str:
    return repr(value).removesuffix(".0")


def _binding(tree: Tree) -> int:
    if isinstance(tree, tuple):
        return INFIX[tree[0]][1] if tree[0] in INFIX else SIGN if tree[0] == "neg" else ATOM
    return SIGN if isinstance(tree, float) and repr(tree).startswith("-") else ATOM


def _brackets(tree: tuple[Tree, ...]) -> list[bool]:
    """Which arguments need brackets."""
    own, inner = _binding(tree), [_binding(each) for each in tree[1:]]
    if own == ATOM:
        return [False] * len(inner)
    if own in (SIGN, POWER):
        return [each <= own for each in inner]
    return [inner[0] < own, inner[1] <= own or inner[1] == SIGN]
