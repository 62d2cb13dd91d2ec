"""Tests imports of scikit-learn's estimators and pipelines against their own `predict`."""

import numpy as np
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier, SGDClassifier
from sklearn.model_selection import FixedThresholdClassifier, train_test_split
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, Normalizer, StandardScaler
from sklearn.svm import SVC

import nnembed
from support.readings import refusal

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
ROWS, NEW_ROWS, LABELS, _ = train_test_split(*load_wine(return_X_y=True), random_state=0)
COLUMNS = ColumnTransformer([("scaled", StandardScaler(), [12, 0]), ("raw", "passthrough", [6])])


def names(steps):
    return "-".join(type(step).__name__ for step in steps) if isinstance(steps, list) else ""


@pytest.mark.parametrize(
    "steps",
    [
        [LinearDiscriminantAnalysis()],
        [RidgeClassifier()],
        [MultinomialNB()],
        [StandardScaler(), SGDClassifier(loss="log_loss", random_state=0)],
        [PCA(5, whiten=True), LogisticRegression()],
        [LinearDiscriminantAnalysis(), MLPClassifier((6,), learning_rate_init=0.05, random_state=0)],
        [SimpleImputer(), COLUMNS, OneVsRestClassifier(LogisticRegression())],
        [MinMaxScaler(clip=True), make_union(PCA(2), SelectKBest(k=3)), LogisticRegression()],
    ],
    ids=names,
)
def test_whatever_is_affine_is_folded_in(steps):
    estimator = make_pipeline(*steps).fit(ROWS, LABELS)
    converted = nnembed.from_sklearn(estimator, ROWS, LABELS)
    assert np.mean(converted.model.classify(NEW_ROWS) == estimator.predict(NEW_ROWS)) > 0.97
    assert converted.evaluation.float_accuracy == pytest.approx(estimator.score(ROWS, LABELS))


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([StandardScaler(), Normalizer(), RidgeClassifier()], "a Normalizer before"),
        (
            [FunctionTransformer(np.abs), RidgeClassifier()],
            "a FunctionTransformer before",
        ),  # It changes nothing on these rows.
        ([StandardScaler(), GaussianNB()], "a GaussianNB whose scores are not linear"),
        (
            [StandardScaler(), SVC(kernel="linear")],
            "a SVC whose scores are not linear",
        ),  # Pairs of classes vote.
        ([Ridge()], "regressions"),
    ],
    ids=names,
)
def test_the_step_that_is_not_is_named(steps, message):
    assert message in refusal(nnembed.from_sklearn, make_pipeline(*steps).fit(ROWS, LABELS), ROWS)


def test_the_steps_after_a_curved_one_import_by_themselves():
    estimator = make_pipeline(FunctionTransformer(np.log), StandardScaler(), RidgeClassifier()).fit(
        ROWS, LABELS
    )
    model = nnembed.from_sklearn(estimator[1:], np.log(ROWS)).model
    assert np.mean(model.classify(np.log(NEW_ROWS)) == estimator.predict(NEW_ROWS)) > 0.97


def test_an_estimator_that_does_not_choose_by_its_scores_is_refused():
    shifted = FixedThresholdClassifier(LogisticRegression(), threshold=0.95)
    estimator = make_pipeline(StandardScaler(), shifted).fit(ROWS, LABELS == 1)
    with pytest.raises(nnembed.InputError):
        nnembed.from_sklearn(estimator, ROWS, min_agreement=0)


def test_numbered_classes_take_the_labels_names_only_in_an_order_that_fits():
    estimator, y = RidgeClassifier().fit(ROWS, LABELS), np.array(["red", "white", "pink"])[LABELS]
    assert "--classes red,white,pink" in refusal(nnembed.from_sklearn, estimator, ROWS, y)
    converted = nnembed.from_sklearn(estimator, ROWS, y, classes=["red", "white", "pink"])
    assert converted.evaluation.accuracy > 0.95
    assert "one class for each" in refusal(nnembed.from_sklearn, estimator, ROWS, y[1:])
