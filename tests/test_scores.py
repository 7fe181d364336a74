"""The measurements that job notebooks take."""

from types import SimpleNamespace

import oracle
import pytest
from oracle import Table, small_dbm

import boltzbook as bb
from boltzbook.evaluation.ablation import first_layer_alone
from boltzbook.experiments import scores


@pytest.mark.parametrize("depth", [2, 3])
def test_the_first_layer_alone_feels_the_second_layers_mean(depth):
    model, x = small_dbm(depth), oracle.states(3)[:5]
    weights, biases = oracle.arrays(model)
    held = oracle.array(bb.features(model, x)[1]).mean(0)
    expected = bb.RBM.from_arrays(weights[:1], [biases[0], biases[1] + weights[1] @ held])
    oracle.assert_close(Table(first_layer_alone(model, x)).p(), Table(expected).p())


@pytest.mark.parametrize(
    ("steps", "tried"), [([1, 900, 2000], [1, 900]), ([1, 2], [1, 2]), (1, [1])]
)
def test_ais_is_lengthened_until_it_settles_and_no_further(steps, tried):
    model, asked = oracle.randomised(bb.RBM(50, 50), scale=0.4), []
    x = bb.Rng(0).uniform(100, 50) < 0.5
    work = SimpleNamespace(
        spec={"seed": 0},
        scoring={"split": "test", "ais": {"chains": 32, "steps": steps}},
        data=SimpleNamespace(test=x, binarize="sample"),
        seen=lambda: x,
        remember=lambda what, compute: asked.append(what[-1]["steps"]) or compute(),
    )
    (row,) = scores.likelihood(work, model, "trained")
    assert asked == tried and row["ais_steps"] == tried[-1]
    assert row["settled"] == (tried[-1] == 900)
