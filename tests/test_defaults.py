"""`fit`'s default settings, on 200 rows of 16 to 4,096 inputs, judged on rows that it never saw."""

import numpy as np
import pytest
from sklearn.datasets import load_digits

import boltzbook as bb
from boltzbook.evaluation import independent_pixels
from boltzbook.evaluation.quality import sample_quality


def noisy_bars(n, rng):
    images = np.repeat(rng.random((n, 1, 4)) < 0.5, 4, axis=1)
    turned = rng.random(n) < 0.5
    images[turned] = images[turned].transpose(0, 2, 1)
    return images ^ (rng.random(images.shape) < 0.01)


def small_digits(n, rng):
    return rng.permutation(load_digits().data)[:n] > 7


def digits(n, rng):
    return rng.permutation(bb.load_dataset("mnist5k").train.numpy())[:n]


def boxes(n, rng):
    """Filled rectangles, 64 pixels a side."""
    low, high = rng.integers(4, 28, (2, n, 1)), rng.integers(36, 60, (2, n, 1))
    across, down = (low <= np.arange(64)) & (np.arange(64) < high)
    return down[:, :, None] & across[:, None, :]


def train(kind, make, hidden, updates):
    rows = make(400, np.random.default_rng(1)).reshape(400, -1)
    model = bb.fit(kind([rows.shape[1], *hidden]), rows[:200], updates=updates)
    return model, rows[:200], rows[200:]


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("make", "hidden", "updates", "share"),
    [
        (noisy_bars, [32], 1500, 0.5),
        (noisy_bars, [32, 16], 1500, 0.5),
        slow(small_digits, [200], 3000, 0.9),
        slow(small_digits, [50, 100], 3000, 0.9),
        slow(digits, [300], 3000, 0.8),  # with a decay of 1e-4, worse than independent pixels
        slow(boxes, [64], 1000, 0.8),  # 0.67 to 0.72 over five seeds
        slow(boxes, [64, 32], 1000, 0.7),
    ],
)
def test_an_rbm_or_dbm_needs_a_share_of_the_nats_of_independent_pixels(
    make, hidden, updates, share
):
    model, seen, new = train(bb.DBM, make, hidden, updates)
    score = bb.log_likelihood(model, new, data=seen, steps=1000, chains=32)
    print(score, independent_pixels(seen, new))
    assert min(score.value, score.reverse_value) > share * independent_pixels(seen, new)


@pytest.mark.slow
def test_a_convolutional_rbm_learns_digits_with_its_shared_biases():
    data = bb.load_dataset("mnist5k")
    model = bb.fit(bb.RBM((28, 28), "16f8s4"), data.train, updates=1500)
    score = bb.log_likelihood(model, data.valid, data=data.train, steps=1000, chains=16)
    print(score)
    assert min(score.value, score.reverse_value) > -100  # a rate of 0.1 falls short


@pytest.mark.parametrize(
    ("make", "hidden", "updates", "recall"),
    [
        (noisy_bars, [32, 16], 1500, 0.8),
        slow(small_digits, [50, 100], 3000, 0.5),
        slow(boxes, [64, 32], 1000, 0.2),
    ],
)
def test_a_drbns_samples_resemble_new_rows_and_vary(make, hidden, updates, recall):
    model, seen, new = train(bb.DRBN, make, hidden, updates)
    quality = sample_quality(bb.sample(model, 200, steps=200), new, seen)
    print(quality)
    assert quality["precision"] > 0.8 and quality["recall"] > recall
