import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import linernotes as ln
from linernotes_plugins.constructors.expressions.operators import OPERATORS
from linernotes_plugins.constructors.expressions.parsing import parse
from linernotes_plugins.constructors.expressions.printing import latex, text
from linernotes_plugins.constructors.expressions.simplifying import simplify
from linernotes_plugins.constructors.expressions.trees import checked, evaluate, nodes, parents, size

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)
NUMBERS = st.sampled_from([0.0, 1.0, -1.0, 2.0]) | st.floats(-2, 2).map(lambda value: round(value, 2))
COLUMNS = dict(zip("ab", np.random.default_rng(0).normal(size=(2, 40)) * (np.arange(40) > 1)))


def trees(leaves):
    def over(arguments):
        names = st.sampled_from([name for name in OPERATORS if name != "raw"] + ["add", "sub", "neg"] * 3)
        return st.tuples(names, arguments, arguments, arguments).map(lambda t: t[: OPERATORS[t[0]].arity + 1])

    return st.recursive(leaves, over, max_leaves=30)


def one(source):
    [(_, tree)] = parse(source)
    return tree


def signed(tree):
    """The parser reads the negation of a number as a number."""
    if not isinstance(tree, tuple):
        return tree
    name, *arguments = tree[0], *map(signed, tree[1:])
    return -arguments[0] if name == "neg" and isinstance(arguments[0], float) else (name, *arguments)


@quick
@given(trees(st.text(max_size=6) | st.sampled_from(["log", "a.b", "a-b", "`"]) | st.floats(-1e300, 1e300)))
def test_text_and_json_give_the_tree_back(tree):
    assert one(text(tree)) == signed(tree)
    assert checked(json.loads(json.dumps(tree))) == tree


@quick
@given(trees(st.sampled_from("ab") | NUMBERS))
def test_simplifying_keeps_the_values(tree):
    simple = simplify(tree)
    finite = np.ones(40, bool)
    for node in nodes(tree):
        finite &= np.isfinite(evaluate(node, COLUMNS))
    before, after = (np.broadcast_to(evaluate(each, COLUMNS), 40)[finite] for each in (tree, simple))
    np.testing.assert_allclose(after, before, rtol=1e-9, atol=1e-12)
    assert size(simple) <= size(tree)
    assert simplify(simple) == simple


@quick
@given(st.text("ab1.e+-*/^()<>,;=` if", max_size=20))
def test_any_text_is_read_or_refused_with_its_place(source):
    try:
        found = parse(source)
    except ln.LinernotesError as error:
        assert "at character" in str(error) and str(error).endswith("^")
    else:
        assert [one(text(tree)) for _, tree in found] == [tree for _, tree in found]


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("1 + 2 * 3 - 4 - 1", 2),
        ("8 / 4 / 2", 1),
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2**-1", 0.5),
        ("(-2)^3", -8),
        ("(-4)^0.5", 2),
        ("0^-1", 1),
        ("3 / 0", 1),
        ("inv(0) + inv(4)", 1.25),
        ("sqrt(-9)", 3),
        ("log(-2)", math.log(2)),
        ("log(0)", math.log(1e-12)),
        ("sigmoid(0) + sigmoid(-1000)", 0.5),
        ("swish(1)", 1 / (1 + math.exp(-1))),
        ("relu(-3) + lrelu(-3)", -0.03),
        ("min(1, 2) - max(3, 5)", -4),
        ("if(0, 1, 2)", 2),
        ("if(3 > 2, 1, 2) + if(3 < 2, 10, 20)", 21),
    ],
)
def test_values(source, value):
    assert evaluate(one(source), {}) == pytest.approx(value)


@pytest.mark.parametrize(
    ("source", "simple"),
    [
        ("b * 1 + (a - a) + -a", "b - a"),
        ("cos(-abs(a)) * (1 + 2)", "cos(a) * 3"),
        ("max(b, a) * max(a, b)", "square(max(a, b))"),
        ("if(1, relu(abs(a)), b) - -0.5", "abs(a) + 0.5"),
    ],
)
def test_simplified_forms(source, simple):
    assert text(simplify(one(source))) == simple


def test_latex_escapes_names():
    tree = one("(`50% #1` + a_b) / log(c) * c^0.5")
    assert parents(tree) == ("50% #1", "a_b", "c")
    assert latex(tree) == (
        r"\frac{\text{50\% \#1} + \text{a\_b}}{\log\left|\text{c}\right|} \cdot {\left|\text{c}\right|}^{0.5}"
    )


@pytest.mark.parametrize(
    ("source", "place", "problem"),
    [
        ("a + * a", 5, "expected a feature"),
        ("(a + a", 7, "expected ')'"),
        ("a a", 3, "expected an operator"),
        ("min(a)", 1, "min takes 2 arguments, not 1"),
        ("a / Onset-Rate", 5, "Did you mean `Onset-Rate`?"),
        ("a + `Onset", 5, "never closed"),
        ("__import__('os')", 1, "no function '__import__'"),
        ("raw(a + a)", 7, "one feature"),
        ("1e999", 1, "too large"),
        ("", 1, "expected a feature"),
    ],
)
def test_an_error_points_at_the_place(source, place, problem):
    with pytest.raises(ln.LinernotesError) as caught:
        parse(source, ["a", "Onset-Rate"])
    first, _, pointer = str(caught.value).split("\n")
    assert f"character {place}:" in first and problem in first
    assert pointer == " " * (place + 1) + "^"


def test_limits():
    deepest = "a"
    for _ in range(ln.limits.MAX_FORMULA_DEPTH):
        deepest = ("sub", "b", deepest)
    assert one(text(deepest)) == deepest == simplify(deepest)
    for source in (f"abs({text(deepest)})", "(" * 10**5, "-" * 10**5, "a" + "+a" * 200):
        with pytest.raises(ln.LinernotesError, match="at most 100 deep"):
            parse(source)
    wide = "a"
    for _ in range(11):
        wide = f"min({wide}, {wide})"
    for source in (wide, "a+" * 10**6):
        with pytest.raises(ln.LinernotesError, match="at most 2000 parts"):
            parse(source)
    with pytest.raises(ln.LinernotesError, match="at most 1000 formulas"):
        parse("a;" * 1001)
