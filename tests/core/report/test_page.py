import os
import shutil

import attrs
import pytest
from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright

import linernotes as ln
from made_up import table

TAGS = ("<script>console.error(1)</script>", '"><img src=x.png> $a_{b$', "طرب & 音楽")


@pytest.fixture(scope="module")
def model():
    data = table(tags=TAGS)
    data = attrs.evolve(data, columns=("</svg><b>{{ 7*7 }}", *data.columns[1:]))
    stages = {"constructors": "gp", "weighter": "shap-bounded", "optimizer": {"name": "pso", "budget": 3}}
    return ln.train(ln.Pipeline(classifier="svm", **stages), data, folds=2, jobs=1)


@pytest.fixture(scope="module")
def report(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    model.save(path.with_suffix(".liner"))
    ln.load(path.with_suffix(".liner")).report(path)
    return path


@pytest.fixture(scope="module")
def browser():
    found = shutil.which("chromium") or shutil.which("chromium-browser")
    if not found and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@pytest.mark.parametrize(("width", "scheme"), [(1100, "light"), (360, "dark")])
def test_the_page_stands_alone_and_shows_text_as_text(browser, report, width, scheme):
    page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme)
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", errors.append)
    page.goto(report.as_uri())
    assert (requests, errors) == ([report.as_uri()], [])
    assert page.locator("script, img, b").count() == 0
    assert all(text in page.inner_text("main") for text in (*TAGS, "</svg><b>{{ 7*7 }}"))
    assert "This section failed" not in page.inner_text("main")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    ink = page.evaluate("getComputedStyle(document.querySelector('svg text')).fill")
    assert ink == {"light": "rgb(31, 35, 41)", "dark": "rgb(228, 230, 234)"}[scheme]
    assert {"Calibration", "What defines each tag", "What each stage gained"} < set(
        page.locator("h2").all_inner_texts()
    )


def test_a_notebook_gets_html_and_figures(model, model_file):
    figures = model.figures()
    assert {"scores", "tags", "confusion", "calibration", "importance-by-idea"} < figures.keys()
    [axes] = ln.load(model_file).figures()["importance-by-family"].axes
    assert {label.get_text() for label in axes.get_yticklabels()} >= {"timbre", "rhythm", "tonality"}
    assert all(isinstance(figure, Figure) for figure in figures.values())
    assert f"{model.evaluation.metrics['accuracy']:.3f}" in model.evaluation._repr_html_()


def test_each_tag_is_defined_by_its_own_column():
    sections = ln.Pipeline(classifier="linear").fit(table(multilabel=True)).sections()
    [traits] = [section for section in sections if section.title == "What defines each tag"]
    assert [(grid.header[0], grid.rows[0][0][:10]) for grid in traits.blocks[1:]] == [
        ("a", "x0 is high"),
        ("b", "x1 is high"),
        ("c", "x2 is high"),
    ]


def test_overconfidence_is_not_hidden_by_many_small_probabilities(model):
    bins = [(0.01, 0.01, 9900), (0.6, 0.3, 75), (1.0, 0.5, 25)]
    calibration = [dict(zip(("stated", "observed", "count"), each)) for each in bins]
    section = attrs.evolve(model.evaluation, calibration=calibration).sections()[-1]
    assert "50% or more averaged 70%, and 35% of them were right" in section.blocks[0]
