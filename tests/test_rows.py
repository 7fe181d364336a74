"""Every way in takes the same arrays, and refuses the same mistakes."""

import numpy as np
import oracle
import pytest
import torch

import boltzbook as bb
from boltzbook.evaluation import independent_pixels
from boltzbook.training import pretrain_salakhutdinov, stage_two

X = np.random.default_rng(0).random((12, 600)) < 0.3
MODEL = oracle.randomised(bb.RBM(600, 4), scale=0.1)
CHECKED = {
    "fit": lambda x: bb.fit(bb.RBM(600, 4), x, updates=2).weights[0],
    "fit a DRBN": lambda x: bb.fit(bb.DRBN([600, 4, 3]), x, updates=2).weights[0],
    "stage_two": lambda x: stage_two(bb.DBM([600, 3, 4]), x, MODEL, updates=1).weights[0],
    "pretrain": lambda x: pretrain_salakhutdinov([600, 3, 4], x, updates=1).weights[0],
    "features": lambda x: bb.features(MODEL, x)[0],
    "inpaint": lambda x: bb.inpaint(MODEL, x, np.arange(600) < 300, steps=1),
    "log_likelihood": lambda x: torch.tensor(bb.log_likelihood(MODEL, x).value),
    "log_partition": lambda x: torch.tensor(
        bb.log_partition(MODEL, "ais", steps=1, data=x, chains=2).value
    ),
    "independent_pixels": lambda x: torch.tensor(independent_pixels(X, x)),
}
CALLS = CHECKED | {"hidden": MODEL.hidden, "free_energy": MODEL.free_energy}


def forms():
    for dtype in ("bool", "uint8", "int64", "float32", "float64"):
        for shape in ((12, 600), (12, 20, 30), (12, 1, 20, 30)):
            yield X.astype(dtype).reshape(shape)
            yield torch.from_numpy(X.astype(dtype).reshape(shape))
    yield from (X.tolist(), np.asfortranarray(X), X[::-1].copy()[::-1], X.astype(">f4"))
    yield np.frombuffer(X.tobytes(), bool).reshape(X.shape)  # read-only
    yield torch.from_numpy(X).to(torch.bfloat16).requires_grad_()
    yield torch.from_numpy(X).reshape(12, 20, 30).to_sparse()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", CALLS)
def test_every_dtype_and_layout_gives_the_same_result(name):
    wanted, original = CALLS[name](X), X.copy()
    for x in forms():
        assert torch.equal(CALLS[name](x), wanted)
    assert np.array_equal(X, original)


@pytest.mark.parametrize("name", CALLS)
def test_rows_of_the_wrong_width_name_both_sizes(name):
    for x in (X[:, :500], torch.from_numpy(X[:, :500])):
        with pytest.raises(bb.BoltzbookError, match=r"600 visible units.* 500 values"):
            CALLS[name](x)


@pytest.mark.parametrize("name", CHECKED)
def test_values_out_of_range_name_the_row_or_the_fix(name):
    spoilt = X.astype(float)
    spoilt[7, 3] = np.nan
    for x, message in [
        (spoilt, "row 7"),
        (np.nan_to_num(spoilt, nan=np.inf), "row 7"),
        (X.astype("uint8") * 255, "from 0 to 255: use x / 255"),
        (2 * X - 1, r"from -1 to 1: use \(x \+ 1\) / 2"),
        (X * 16, r"from 0 to 16: use \(x - x.min"),
    ]:
        with pytest.raises(bb.BoltzbookError, match=message):
            CHECKED[name](x)


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (X[:0], "one or more rows"),
        (X[0, :50], "one or more rows"),
        ([[0, 1], [1]], "same length"),
        ("digits.npy", "read_data"),
        (None, "array of numbers"),
        (torch.ones(2, 600, dtype=torch.complex64), "array of numbers"),
    ],
    ids=["empty", "flat", "ragged", "path", "none", "complex"],
)
def test_what_is_not_rows_is_refused_before_training(x, message):
    model = bb.RBM(600, 4)
    with pytest.raises(bb.BoltzbookError, match=message):
        bb.fit(model, x)
    assert oracle.identical(model, bb.RBM(600, 4)) and model.history == []


def test_one_image_needs_no_leading_axis():
    for x in (X[0], X[0].reshape(20, 30)):
        assert torch.equal(bb.features(MODEL, x)[0], bb.features(MODEL, X[:1])[0])


@pytest.mark.parametrize("shape", [(20, 30), (1, 20, 30), (20, 30, 1)])
def test_a_model_remembers_the_shape_of_its_images(shape):
    assert bb.fit(bb.RBM(600, 4), X.reshape(12, *shape), updates=1).shape == (20, 30)
