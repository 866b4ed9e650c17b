import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

import linernotes as ln
from linernotes import testing
from made_up import table


@pytest.mark.parametrize("estimator", [LogisticRegression(), LinearSVC()])
def test_a_scikit_learn_classifier_trains_saves_and_loads(estimator, tmp_path):
    testing.check_classifier(estimator)
    model = ln.Pipeline(classifier=estimator).fit(data := table())
    model.save(tmp_path / "m.liner")
    assert ln.load(tmp_path / "m.liner").tag(data) == model.tag(data)


def test_one_that_cannot_be_saved_is_refused_before_training():
    unsafe = make_pipeline(FunctionTransformer(lambda x: x), LogisticRegression())
    with pytest.raises(ln.LinernotesError, match="cannot be saved safely"):
        ln.train(ln.Pipeline(classifier=unsafe), data=None)


def test_a_weighter_serves_as_a_transformer():
    data = table(columns=40)
    steps = make_pipeline(ln.SklearnTransformer("shap-bounded"), LogisticRegression())
    assert cross_val_score(steps, data.x, data.y.argmax(axis=1), cv=2).mean() > 0.65
    spread = steps[0].fit_transform(data.x, data.y.argmax(axis=1)).std(axis=0)
    assert set(steps[0].get_feature_names_out()[np.argsort(-spread)[:3]]) == {"x0", "x1", "x2"}
