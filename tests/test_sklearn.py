"""The transformer, in the places where scikit-learn's `BernoulliRBM` is used."""

import itertools
import pickle

import numpy as np
import pytest
from scipy import sparse
from scipy.special import logsumexp
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import boltzbook as bb
from boltzbook.sklearn import BoltzmannTransformer

STATES = np.array(list(itertools.product([0, 1], repeat=6)))
PAIRS = STATES[::8, :3].repeat(2, axis=1)  # neighbouring pixels always agree


def small(n_components=(5, 3), **options):
    return BoltzmannTransformer(n_components, **{"updates": 20, "random_state": 0} | options)


@pytest.mark.parametrize(("model", "units"), [("rbm", 40), ("dbm", (40, 20)), ("drbn", (40, 20))])
def test_features_in_a_pipeline_classify_new_digits(model, units):
    X, y = load_digits(return_X_y=True)
    features = small(units, model=model, updates=400, batch_size=32)
    steps = MinMaxScaler(), features, StandardScaler(), LogisticRegression(max_iter=500)
    pipeline = make_pipeline(*steps).fit(X[:600], y[:600])
    assert pipeline[0].transform(X[600:]).max() > 1  # which must not be refused
    assert pipeline.score(X[600:], y[600:]) > 0.8
    assert features.model_.kind == model


def test_grid_search_by_likelihood_prefers_the_model_that_has_learnt():
    search = GridSearchCV(small(6, learning_rate=1.0), {"updates": [1, 300]}, cv=2)
    search.fit(np.tile(PAIRS, (2, 1)))
    assert search.best_params_ == {"updates": 300}
    assert -3.5 < search.best_score_ <= -np.log(8)


def test_scores_are_log_probabilities_even_after_a_second_fit():
    transformer = small(4, learning_rate=1.0, updates=100)
    for data in (PAIRS, PAIRS[:2]):
        scores = transformer.fit(data).score_samples(STATES)
        assert logsumexp(scores) == pytest.approx(0, abs=1e-4)


def test_a_dbms_scores_are_bounds_and_a_drbn_has_none():
    transformer = small(learning_rate=1.0, updates=100).fit(PAIRS)
    exact = np.array([bb.log_likelihood(transformer.model_, v).value for v in PAIRS])
    gap = exact - transformer.score_samples(PAIRS)
    assert gap.min() > -1e-5 and gap.max() < 0.5
    with pytest.raises(ValueError, match="no joint energy"):
        small(model="drbn").fit(PAIRS).score_samples(PAIRS)


def test_clones_pickles_and_sparse_input_give_the_same_features():
    transformer = small()
    with pytest.raises(NotFittedError):
        transformer.transform(PAIRS)
    expected = transformer.fit_transform(PAIRS)
    assert np.array_equal(clone(transformer).fit_transform(sparse.csr_array(PAIRS)), expected)
    assert np.array_equal(pickle.loads(pickle.dumps(transformer)).transform(PAIRS), expected)
    assert not np.array_equal(small(random_state=1).fit_transform(PAIRS), expected)


@pytest.mark.parametrize(("layer", "columns"), [(1, slice(5)), (2, slice(5, 8)), (-1, slice(5, 8))])
def test_one_layer_is_a_part_of_all_of_them(layer, columns):
    frame = small(layer=layer).set_output(transform="pandas").fit_transform(PAIRS)
    assert np.array_equal(frame, small().fit_transform(PAIRS)[:, columns])


def test_the_arguments_of_bernoulli_rbm_keep_their_meaning():
    transformer = small(4, learning_rate=0.06, batch_size=3, n_iter=5).fit(PAIRS)
    settings = transformer.model_.history[-1]["settings"]
    assert (settings["updates"], settings["optimiser"], settings["rate"]) == (15, "sgd", 0.06)
    assert transformer.components_.shape == (4, 6)


def test_data_on_another_scale_and_wrong_settings_are_refused():
    fitted = small().fit(PAIRS)
    for method in (small().fit, fitted.transform):
        with pytest.raises(ValueError, match="x / 255"):
            method(255.0 * PAIRS)
    with pytest.raises(ValueError, match="binary"):
        fitted.score_samples(PAIRS / 2)
    with pytest.raises(ValueError, match="5 features"):
        fitted.transform(PAIRS[:, :5])
    for wrong, message in [({"model": "rbm"}, "one hidden layer"), ({"layer": 0}, "from 1 to 2")]:
        with pytest.raises(ValueError, match=message):
            small(**wrong).fit(PAIRS)
