"""A layer added to a trained machine, and the share of the rate that its dense weights take."""

import numpy as np
import pytest
from oracle import (
    PLAIN_STEP,
    Table,
    assert_close,
    bars,
    change,
    identical,
    matrix,
    randomised,
    states,
)

import boltzbook as bb
from boltzbook.errors import BoltzbookError
from boltzbook.sampling import mean_field
from boltzbook.training import add_layer

X = bars(64)[0]
GROWN = [([4, 3], 2), ([4, 3, 2], 3), ([(2, 2), "2f1s1"], 2), ([(2, 2), "2f1s1"], "2f2s1")]


@pytest.mark.parametrize(("layers", "top"), GROWN, ids=str)
def test_an_added_layer_leaves_the_distribution_over_images_nearly_as_it_was(layers, top):
    model = randomised(bb.DBM(layers))
    table = Table(model)
    x = table.draw(2000)[0]

    def moved(scale):
        grown = add_layer(model, top, x, scale=scale)
        assert grown.depth == model.depth + 1
        return abs(Table(grown).log_p(states(4)) - table.log_p(states(4))).max()

    assert moved(0) < 1e-5
    # The biases cancel the first-order change, so a tenth of the weights gives a hundredth.
    assert 0 < moved(0.03) < moved(0.3) / 50


def test_growing_copies_the_model_and_its_history_and_training_goes_on_from_there(tmp_path):
    rbm = bb.fit(bb.RBM((4, 4), "3f2s1"), X, updates=300)
    before, grown = rbm.copy(), add_layer(rbm, 5, X)
    assert bb.features(grown, X)[1].mean(0).tolist() == pytest.approx([0.5] * 5, abs=0.01)
    bb.save(bb.fit(grown, X, updates=5), tmp_path / "m.safetensors")
    stored = bb.load(tmp_path / "m.safetensors")
    assert identical(stored, grown) and (stored.kind, stored.shape) == ("dbm", (4, 4))
    assert [phase["updates"] for phase in stored.history] == [300, 5]
    assert identical(rbm, before) and len(rbm.history) == 1


@pytest.mark.parametrize(
    ("model", "top", "x", "message"),
    [
        (bb.DRBN([16, 4]), 3, X, "an RBM or a DBM"),
        (bb.RBM(16, 4), "2f2s1", X, "dense layers last"),
        (bb.RBM(16, 4), 0, X, "positive whole"),
        (bb.RBM(9, 4), 3, X, "9"),
    ],
)
def test_what_cannot_be_grown_is_refused(model, top, x, message):
    with pytest.raises(BoltzbookError, match=message):
        add_layer(model, top, x)


@pytest.mark.parametrize("kind", [bb.DBM, bb.DRBN])
@pytest.mark.parametrize("optimiser", ["sgd", "adam"])
def test_dense_share_slows_the_dense_weights_and_their_decay_alone(kind, optimiser):
    model = randomised(kind([(4, 4), "2f2s1", 3]))
    options = PLAIN_STEP | {"optimiser": optimiser, "weight_decay": 0.1}
    whole, part = (
        change(model, lambda m, share=share: bb.fit(m, X, dense_share=share, **options))
        for share in (1, 0.25)
    )
    assert_close(part, whole | {"weights.1": whole["weights.1"] / 4})


def test_with_any_dense_share_centred_biases_make_up_for_the_step_that_was_taken():
    model = randomised(bb.DBM([(4, 4), "2f2s1", 3], unit_bias=True))
    offsets = [layer.float().mean(0).numpy() for layer in mean_field(model, model.rows(X))]

    def centred_biases(share):
        options = PLAIN_STEP | {"gradient": "centred", "dense_share": share, "batch_size": len(X)}
        trained = bb.fit(model.copy(), X, **options)
        first, second = map(matrix, trained.connections)
        sent = [first @ offsets[1], offsets[0] @ first + second @ offsets[2], offsets[1] @ second]
        return np.concatenate([b.numpy() + a for b, a in zip(trained.biases, sent, strict=True)])

    assert_close(centred_biases(0.25), centred_biases(1), 1e-4)


def test_by_default_a_dense_top_keeps_its_own_rate_and_does_not_slow_the_filters():
    def used(layers, **options):
        model = bb.fit(bb.DBM([(28, 28), *layers]), bars(8, 28)[0], updates=1, **options)
        settings = model.history[-1]["settings"]
        return settings["rate"], settings["rate"] * settings.get("dense_share", 1)

    filters, dense = used(["24f8s4", 10])
    assert filters == used(["24f8s4"])[0] == 0.35
    assert dense == pytest.approx(used([864, 10])[0], rel=0.02)
    assert used(["24f8s4", 10], rate=0.02) == (0.02, 0.02)
    assert used(["24f8s4", 10], rate=0.02, dense_share=0.5) == (0.02, 0.01)
