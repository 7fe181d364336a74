"""Classifiers on a model's features, and the measures of its samples."""

import numpy as np
import oracle
import pytest
import torch
from oracle import bars

import boltzbook as bb
from boltzbook.evaluation.probes import _top_layer, few_label_errors, layer_accuracies
from boltzbook.evaluation.quality import distances, nearest, sample_quality

TRAIN, TEST = ((x, torch.from_numpy(y)) for x, y in (bars(200), bars(100, seed=1)))
QUICK = {"softmax_updates": 60, "softmax_rate": 0.1}


def coins(n, seed):
    return np.random.default_rng(seed).random((n, 30)) < 0.5


def test_a_dead_layer_scores_the_share_of_the_commonest_class():
    model = bb.DBM.from_arrays(
        [6 * np.eye(16), np.zeros((16, 3))], [np.zeros(16), np.full(16, -3), np.zeros(3)]
    )
    commonest = 100 * (TEST[1] == TRAIN[1].mode().values).double().mean().item()
    wanted = {"mu1": 100, "mu2": commonest, "all": 100}
    assert layer_accuracies(model, TRAIN, TEST) == pytest.approx(wanted)


def test_few_labels_are_drawn_by_the_seed_and_are_all_that_is_learnt_from():
    errors = few_label_errors(None, TRAIN, TEST, 4, seeds=range(4), **QUICK)["frozen_features"]
    assert min(errors) > 30 and len(set(errors)) > 1  # four labels show at most half the classes
    assert few_label_errors(None, TRAIN, TEST, 4, seeds=[2], **QUICK) == {
        "frozen_features": errors[2:3]
    }
    assert few_label_errors(None, TRAIN, TEST, 100, **QUICK) == {"frozen_features": [0]}


def test_errors_are_counted_on_the_test_labels():
    shifted = (TEST[0], (TEST[1] + 1) % 8)
    assert few_label_errors(None, TRAIN, shifted, 100, **QUICK) == {"frozen_features": [100]}


@pytest.mark.parametrize("layers", [[16, 12, 12], [(4, 4), "4f3s1", 12]], ids=str)
def test_finetuning_trains_a_copy_of_every_layer(layers):
    model = bb.DRBN(layers, scale=0.01, bias=0)
    errors = few_label_errors(
        model, TRAIN, TEST, 100, finetune_updates=400, finetune_rate=0.02, **QUICK
    )
    assert errors["frozen_features"][0] > 60 and errors["finetuned"][0] < 40
    assert oracle.identical(model, bb.DRBN(layers, scale=0.01, bias=0))
    assert not any(p.requires_grad for p in model.parameters().values())


def test_sampled_finetuning_passes_states_up_and_the_derivatives_of_their_means_down():
    stack, x = oracle.randomised(bb.DRBN([16, 5])), TRAIN[0][[0] * 4000]
    bias = stack.rbms[0].biases[1].requires_grad_()
    mean, states = _top_layer(stack, None, x)[0].detach(), _top_layer(stack, bb.Rng(0), x)
    assert set(states.unique().tolist()) == {0, 1}
    oracle.assert_mean(oracle.array(states.detach()), oracle.array(mean))
    states.mean(0).sum().backward()
    oracle.assert_close(bias.grad, mean * (1 - mean), 1e-4)


def test_sampled_finetuning_learns_and_follows_the_seed():
    def errors(sampled, updates):
        options = {"finetune_updates": updates, "finetune_rate": 0.05, "finetune_sampled": sampled}
        model = bb.DRBN([16, 24, 24], scale=0.1)
        return few_label_errors(model, TRAIN, TEST, 100, seeds=[0, 1], **options, **QUICK)

    assert max(errors(True, 300)["finetuned"]) < 10
    assert errors(True, 5) == errors(True, 5) != errors(False, 5)


def test_labels_may_be_numpy_arrays_of_any_integer_type():
    train, test = ((x, y.numpy().astype("int16")) for x, y in (TRAIN, TEST))
    model = bb.RBM(16, 8, scale=2)
    assert layer_accuracies(model, train, test) == layer_accuracies(model, TRAIN, TEST)
    assert few_label_errors(None, train, test, 100, **QUICK) == {"frozen_features": [0]}


def test_impossible_probes_are_refused():
    with pytest.raises(bb.BoltzbookError, match=r"201 labelled images from 200"):
        few_label_errors(None, TRAIN, TEST, 201)
    with pytest.raises(bb.BoltzbookError, match="needs a stack"):
        few_label_errors(bb.DBM([16, 4, 4]), TRAIN, TEST, 10, finetune_updates=1)


def test_distances_count_the_pixels_that_differ():
    a, b = np.random.default_rng(0).random((300, 30)), coins(7, 1)
    wanted = ((a > 0.5)[:, None] != b).sum(2)
    assert np.array_equal(distances(a, b), wanted)
    gap, row = nearest(a, b)
    assert np.array_equal(gap, wanted.min(1)) and np.array_equal(gap, wanted[range(300), row])


def test_precision_and_recall_follow_their_definition():
    samples, real, train = coins(25, 0), coins(40, 1), coins(9, 2)
    samples[:10, :25] = True

    def covered(images, by):
        reach = [sorted((x != y).sum() for y in by)[3] for x in by]  # [0] is x itself
        return np.mean([((x != by).sum(1) <= reach).any() for x in images])

    assert sample_quality(samples, real, train) == pytest.approx(
        {
            "precision": covered(samples, real),
            "recall": covered(real, samples),
            "nearest_train_pixels": np.mean([(x != train).sum(1).min() for x in samples]),
        }
    )


def test_the_measures_tell_noise_collapse_and_copying_apart():
    def real(seed):
        return np.tile(bars(100, seed=seed)[0], 4) ^ (
            np.random.default_rng(seed).random((100, 64)) < 0.05
        )

    train, held_out, fresh = real(0), real(1), real(2)
    noise = np.random.default_rng(0).random((100, 64))
    good, noisy, collapsed, copied = (
        sample_quality(x, held_out, train) for x in (fresh, noise, held_out[[0] * 100], train)
    )
    assert min(good["precision"], good["recall"]) > 0.5 and good["nearest_train_pixels"] > 2
    assert noisy["precision"] == 0
    assert collapsed["precision"] == 1 and collapsed["recall"] < 0.05
    assert copied["nearest_train_pixels"] == 0
    with pytest.raises(bb.BoltzbookError, match="more than 3"):
        sample_quality(fresh[:3], held_out, train)
