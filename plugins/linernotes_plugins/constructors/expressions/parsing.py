"""Reading formulas from text. Nothing in the text is ever run."""

from __future__ import annotations

import math
import re
from collections.abc import Collection
from difflib import get_close_matches
from typing import NamedTuple

import linernotes as ln

from .operators import INFIX, OPERATORS, POWER, SIGN, SUM
from .printing import PLAIN_NAME, quoted
from .trees import Tree, checked, too_deep

TOKEN = re.compile(
    r"\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    rf"|(?P<word>{PLAIN_NAME})|(?P<quoted>`(?:[^`]|``)*+`)|(?P<symbol>\*\*|\S)|(?P<end>\Z))"
)
SYMBOLS = {symbol: (name, binding) for name, (symbol, binding) in INFIX.items()} | {"**": ("pow", POWER)}
# The characters that an error shows on each side of the place.
SHOWN = 50


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int

    @property
    def name(self) -> str:
        return self.text[1:-1].replace("``", "`") if self.kind == "quoted" else self.text


def parse(source: str, known: Collection[str] | None = None) -> list[tuple[str, Tree]]:
    """The name ("" for none) and tree of each formula in `[name =] expression; ...`.

    With `known`, any other feature is an error.
    """
    return _Parser(source, known).formulas()


class _Parser:
    def __init__(self, source: str, known: Collection[str] | None) -> None:
        self.source, self.known = source, known
        self.token = self._read(0)
        self.depth = self.parts = 0

    def formulas(self) -> list[tuple[str, Tree]]:
        found: list[tuple[str, Tree]] = []
        while not found or self.token.kind != "end":
            first, name, self.parts = self.token, "", 0
            if len(found) == ln.limits.MAX_FORMULAS:
                raise self._error(f"there may be at most {len(found)} formulas", first)
            if first.kind in ("word", "quoted") and self._read(first.end).text == "=":
                name = self._take().name
                self._take()
            tree = self._expression(SUM)
            if self.token.kind != "end":
                self._expect(";", "an operator")
            try:
                found.append((name, checked(tree)))
            except ln.LinernotesError as error:
                raise self._error(str(error), first) from error
        return found

    def _expression(self, binding: int) -> Tree:
        """The longest expression whose operators bind at least this tightly."""
        self.depth += 1
        self.parts += 1
        # A level of the tree costs two here when it is in brackets. `checked` applies the exact limits.
        if self.depth > 2 * ln.limits.MAX_FORMULA_DEPTH + 3:
            raise self._error(str(too_deep()), self.token)
        if self.parts > 3 * ln.limits.MAX_FORMULA_NODES:
            raise self._error(f"a formula may have at most {ln.limits.MAX_FORMULA_NODES} parts", self.token)
        tree = self._operand()
        while self.token.text in SYMBOLS and SYMBOLS[self.token.text][1] >= binding:
            name, own = SYMBOLS[self._take().text]
            tree = (name, tree, self._expression(SIGN if own == POWER else own + 1))
        self.depth -= 1
        return tree

    def _operand(self) -> Tree:
        token = self._take()
        if token.kind == "number":
            if not math.isfinite(10 * float(token.text)):
                raise self._error("this number is too large", token)
            return float(token.text)
        if token.kind == "word" and self.token.text == "(":
            return self._call(token)
        if token.kind in ("word", "quoted"):
            return self._feature(token)
        if token.text == "-":
            inner = self._expression(SIGN)
            return -inner if isinstance(inner, float) else ("neg", inner)
        if token.text == "(":
            inner = self._expression(SUM)
            self._expect(")", "')'")
            return inner
        if token.text == "`":
            raise self._error("this backtick is never closed", token)
        raise self._error("expected a feature, a number or '('", token)

    def _call(self, token: Token) -> Tree:
        if token.text == "raw":
            self._take()
            if self.token.kind not in ("word", "quoted"):
                raise self._error("raw takes the name of one feature", self.token)
            name = self._feature(self._take())
            self._expect(")", "')', as raw takes the name of one feature")
            return ("raw", name)
        if token.text not in OPERATORS:
            functions = ", ".join(name for name in OPERATORS if name not in INFIX)
            raise self._error(f"there is no function '{token.text[:SHOWN]}'; there are {functions}", token)
        self._take()
        arguments = [self._expression(SUM)]
        if token.text == "if" and self.token.text in ("<", ">"):
            order = 1 if self._take().text == ">" else -1
            larger, smaller = [arguments[0], self._expression(SUM)][::order]
            arguments = [larger if smaller == 0.0 else ("sub", larger, smaller)]
        while self.token.text == ",":
            self._take()
            arguments.append(self._expression(SUM))
        self._expect(")", "',' or ')'")
        if len(arguments) != (arity := OPERATORS[token.text].arity):
            raise self._error(
                f"{token.text} takes {ln.counted(arity, 'argument')}, not {len(arguments)}", token
            )
        return (token.text, *arguments)

    def _feature(self, token: Token) -> str:
        if self.known is None or token.name in self.known:
            return token.name
        # A name such as Onset-Rate reads as a subtraction.
        whole = sorted((name for name in self.known if self.source.startswith(name, token.start)), key=len)
        close = [name for name in whole[-1:] if len(name) > len(token.text)]
        close = close or get_close_matches(token.name[: 4 * SHOWN], self.known, n=1)
        hint = f". Did you mean {quoted(close[0])}?" if close else ""
        raise self._error(f"there is no feature '{token.name[: 2 * SHOWN]}'{hint}", token)

    def _read(self, position: int) -> Token:
        found = TOKEN.match(self.source, position)
        assert found and found.lastgroup
        return Token(found.lastgroup, found[found.lastgroup], *found.span(found.lastgroup))

    def _take(self) -> Token:
        token, self.token = self.token, self._read(self.token.end)
        return token

    def _expect(self, symbol: str, wanted: str) -> None:
        if self.token.text != symbol:
            raise self._error(f"expected {wanted}", self.token)
        self._take()

    def _error(self, problem: str, token: Token) -> ln.LinernotesError:
        start = max(0, token.start - SHOWN)
        shown = "".join(c if c.isprintable() else " " for c in self.source[start : token.start + SHOWN])
        return ln.LinernotesError(
            f"Bad formula at character {token.start + 1}: {problem}{'' if problem.endswith('?') else '.'}\n"
            f"  {shown}\n  {' ' * (token.start - start)}^"
        )
