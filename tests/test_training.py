"""`fit`: it learns, follows its settings, repeats itself and stops when it must."""

import random
import subprocess
import sys

import numpy as np
import oracle
import pytest
import torch
from oracle import PLAIN_STEP, Table, assert_close, bars, identical, small_dbm

import boltzbook as bb
from boltzbook.training import Settings, gradient, pretrain_salakhutdinov

X = bars(100)[0]
CAST = {"name": "cast", "chains": 8, "lag": 3}
RUNS = {
    "rbm, adam": (lambda: bb.RBM(16, 6), {"optimiser": "adam"}),
    "rbm, parallel tempering": (lambda: bb.RBM(16, 6), {"sampler": {"name": "pt", "chains": 4}}),
    "dbm, cast": (lambda: bb.DBM([16, 6, 4]), {"sampler": CAST, "mean_field_start": "random"}),
    "dbm, momentum": (lambda: bb.DBM([16, 6, 4, 3]), {"momentum": 0.9, "gradient": "centred"}),
    "drbn": (lambda: bb.DRBN([(4, 4), "2f2s1", 4]), {}),
    "dbn": (lambda: bb.DBN([16, 6, 4]), {}),
    "dae": (lambda: bb.DAE([16, 6, 4]), {}),
}


@pytest.mark.parametrize(
    ("hidden", "sampler", "kind"),
    [
        ([4], "cd", "enhanced"),
        ([4], {"name": "pt", "chains": 32, "temperatures": 3}, "plain"),
        ([4, 2], {"name": "cast", "chains": 32}, "plain"),
        ([4, 2, 2], "pcd", "centred"),
        ([4, 2, 2, 1], "pcd", "enhanced"),
    ],
    ids=str,
)
def test_training_recovers_a_known_distribution(hidden, sampler, kind):
    source = Table(bb.RBM.from_arrays([[[3], [3], [-3], [3]]], [[-1.5, -2, 1.5, -1], [-3]]))
    p, v = source.marginal(0), oracle.states(4)
    model = bb.DBM([4, *hidden], scale=0.3)
    options = {"optimiser": "sgd", "rate": 0.5, "weight_decay": 0, "mean_field_sweeps": 3}
    bb.fit(model, source.draw(4000)[0], updates=300, sampler=sampler, gradient=kind, **options)
    independent = np.where(v == 1, p @ v, 1 - p @ v).prod(1)
    assert p @ np.log(p / independent) > 0.25
    assert p @ np.log(p / Table(model).marginal(0)) < 0.05


def test_a_drbn_learns_to_draw_its_data():
    model = bb.DRBN([16, 24, 16], scale=0.1)
    bb.fit(model, X, updates=500, batch_size=32, rate=0.5, weight_decay=0, sampler=bb.PCD(2, 32))
    drawn = oracle.number(bb.sample(model, 200, steps=100) > 0.5)
    assert np.isin(drawn, oracle.number(X)).mean() > 0.7
    assert len(np.intersect1d(drawn, oracle.number(X))) >= 6  # of the 8 bars


@pytest.mark.parametrize("name", RUNS)
def test_the_seed_decides_the_weights_even_across_a_pause(name, tmp_path):
    build, options = RUNS[name]
    options = {"updates": 12, "batch_size": 32, "seed": 3} | options
    whole, path = bb.fit(build(), X, **options), tmp_path / "m.safetensors"
    assert not identical(whole, bb.fit(build(), X, **options | {"seed": 4}))
    assert not identical(whole, bb.fit(build(), X, checkpoint=path, stop_after=5, **options))
    assert identical(whole, bb.fit(build(), X, checkpoint=path, **options))


def test_layer_wise_pretraining_resumes(tmp_path):
    def pretrain(**options):
        return pretrain_salakhutdinov([16, 6, 4], X, updates=12, **options)

    pretrain(checkpoint=tmp_path / "m.safetensors", stop_after=5)
    assert identical(pretrain(checkpoint=tmp_path / "m.safetensors"), pretrain())


@pytest.mark.slow
def test_one_seed_gives_the_same_weights_in_two_fresh_processes(tmp_path):
    script = (
        "import sys, numpy as np, boltzbook as bb;"
        "x = np.random.default_rng(0).random((200, 300));"
        "bb.save(bb.fit(bb.DBM([300, 200, 50]), x, updates=10, seed=7), sys.argv[1])"
    )
    paths = [tmp_path / f"{name}.safetensors" for name in "ab"]
    for path in paths:
        subprocess.run([sys.executable, "-c", script, path], check=True)
    assert identical(*map(bb.load, paths))


def test_the_global_generators_are_untouched():
    def generators():
        return torch.get_rng_state().tolist(), str(np.random.get_state()), random.getstate()

    before = generators()
    for build, options in RUNS.values():
        bb.fit(build(), X * 0.9, updates=2, **options)
    model = small_dbm(2)
    bb.sample(model, 2, steps=2)
    bb.inpaint(model, [1, 0, 1], [1, 0, 0], steps=2)
    bb.log_partition(model, "ais", steps=2)
    assert generators() == before


def test_one_sampler_object_serves_many_runs():
    sampler = bb.CAST(chains=4)
    first, second = (bb.fit(bb.RBM(16, 4), X, updates=3, sampler=sampler) for _ in range(2))
    assert identical(first, second)


def test_each_epoch_shows_every_row_in_a_new_order_and_in_full_batches():
    sampler, calls = oracle.spy(bb.CD, 1)
    bb.fit(bb.RBM(10, 2), np.eye(10), updates=6, batch_size=4, sampler=sampler)
    epochs = torch.stack([x[0].int().argmax(1) for _, x, _ in calls]).view(2, 12).tolist()
    assert set(epochs[0]) == set(epochs[1]) == set(range(10)) and epochs[0] != epochs[1]


@pytest.mark.parametrize("model", [bb.RBM(3, 2), bb.DRBN([3, 2, 2])], ids=str)
def test_grey_values_are_sampled_afresh_for_each_batch(model):
    (sampler, calls), grey = oracle.spy(bb.CD, 1), [0.1, 0.5, 1.0]
    bb.fit(model, np.tile(grey, (4000, 1)), updates=2, batch_size=4000, sampler=sampler)
    first, second = (x[0] for _, x, _ in calls)
    assert first.dtype == torch.bool and not torch.equal(first, second)
    oracle.assert_mean(first, grey)


def test_only_a_new_model_starts_at_the_datas_base_rates():
    x, still = [[1, 0, 0], [1, 1, 0]], PLAIN_STEP | {"rate": 0}
    model = bb.fit(bb.RBM(3, 2), x, **still)
    assert_close(model.biases[0].sigmoid(), [0.75, 0.5, 0.25])
    assert_close(bb.fit(model, np.ones((2, 3)), **still).biases[0].sigmoid(), [0.75, 0.5, 0.25])
    given = bb.RBM.from_arrays([np.ones((3, 2))], [np.zeros(3), np.zeros(2)])
    assert not bb.fit(given, x, **still).biases[0].any()


@pytest.mark.parametrize(("optimiser", "momentum"), [("sgd", 0), ("sgd", 0.9), ("adam", 0)])
def test_the_optimisers_match_torchs(optimiser, momentum):
    model, (sampler, calls) = small_dbm(1), oracle.spy(bb.PCD, 1, 8)
    twin = model.copy().parameters()
    options = {"optimiser": optimiser, "momentum": momentum, "weight_decay": 0.1, "rate": 0.05}
    options |= {"updates": 6, "schedule": "inverse", "half_life": 2, "gradient": "plain"}
    bb.fit(model, np.eye(3), sampler=sampler, **options)
    parameters = list(twin.values())
    theirs = (
        torch.optim.Adam(parameters)
        if optimiser == "adam"
        else torch.optim.SGD(parameters, 1, momentum)
    )
    for n, (then, positive, chains) in enumerate(calls):
        ascent = gradient(then, positive, [chains.states[0], chains.means[1]])
        for name, p in twin.items():
            p.grad = 0.1 * p * name.startswith("weights") - ascent[name]
        theirs.param_groups[0]["lr"] = 0.05 / (1 + n / 2)
        theirs.step()
    assert_close(model.parameters(), twin)


@pytest.mark.parametrize(
    ("schedule", "shares"),
    [
        ("constant", [1, 1, 1]),
        ("inverse", [1, 1 / 2, 1 / 2.5]),
        ("linear", [1, 0.5, 0.25]),
        ("plateau", [1, 1, 0.5]),
    ],
)
def test_the_schedules(schedule, shares):
    settings = Settings(updates=10_000, rate=0.01, schedule=schedule)
    assert [settings.rate_at(n) / 0.01 for n in (0, 5000, 7500)] == pytest.approx(shares)


@pytest.mark.parametrize("pause", [3, 8])
def test_averaging_gives_the_mean_of_the_last_weights_even_across_a_pause(pause, tmp_path):
    def run(**options):
        return bb.fit(bb.DBM([16, 6, 4]), X, updates=10, schedule="constant", **options)

    last = [run(stop_after=n).parameters() for n in (7, 8, 9, 10)]
    run(averaging=0.4, checkpoint=tmp_path / "m.safetensors", stop_after=pause)
    for name, p in run(averaging=0.4, checkpoint=tmp_path / "m.safetensors").parameters().items():
        torch.testing.assert_close(p, torch.stack([one[name] for one in last]).mean(0))
        assert not torch.equal(p, last[-1][name])


def test_watching_a_run_records_a_curve_and_changes_nothing():
    def monitor(model):
        return {"nats": bb.log_likelihood(model, X).value}

    options = {"updates": 75, "optimiser": "adam", "rate": 0.05}
    model = bb.fit(bb.RBM(16, 6), X, monitor=monitor, **options)
    first, *_, last = model.history[-1]["curve"]
    assert last["update"] == 75 and last["nats"] == monitor(model)["nats"] > first["nats"]
    assert last["reconstruction_error"] < first["reconstruction_error"]
    assert identical(model, bb.fit(bb.RBM(16, 6), X, **options))


def test_a_rate_that_overflows_stops_the_run_and_keeps_the_last_good_checkpoint(tmp_path):
    model, path = bb.RBM(16, 4), tmp_path / "m.safetensors"
    options = PLAIN_STEP | {"updates": 500, "rate": 100, "weight_decay": 1}
    with pytest.raises(bb.BoltzbookError, match=r"update \d+: the learning rate, 100,"):
        bb.fit(model, X, checkpoint=path, save_every=0, **options)
    assert bb.load(path).history[-1]["updates"] > 1
    for kept in (model, bb.load(path)):
        assert all(p.isfinite().all() for p in kept.parameters().values())


@pytest.mark.parametrize(
    ("x", "change", "message"),
    [(X, {"rate": 0.02}, "other settings.*rate"), (X[1:], {}, "other data")],
    ids=["settings", "data"],
)
def test_another_runs_checkpoint_is_refused_and_untouched(x, change, message, tmp_path):
    path = tmp_path / "m.safetensors"
    options = {"updates": 4, "rate": 0.01, "weight_decay": 0, "checkpoint": path}
    bb.fit(bb.RBM(16, 4), X, **options)
    saved = path.read_bytes()
    with pytest.raises(bb.BoltzbookError, match=message):
        bb.fit(bb.RBM(16, 4), x, **options | change)
    assert path.read_bytes() == saved


@pytest.mark.parametrize(
    "bad",
    [
        {"updates": 0},
        {"batch_size": 1.5},
        {"rate": -1},
        {"rate": float("nan")},
        {"momentum": 1},
        {"gradient": "natural"},
        {"sampler": "hmc"},
        {"sampler": {"steps": 5}},
        {"sampler": {"name": "pcd", "chain": 5}},
        {"epochs": 3},
    ],
    ids=str,
)
def test_bad_settings_are_refused_by_name_before_anything_changes(bad):
    model = bb.RBM(16, 4)
    with pytest.raises(bb.BoltzbookError, match=f"{next(iter(bad))}|'chain'"):
        bb.fit(model, X, **bad)
    assert identical(model, bb.RBM(16, 4)) and model.history == []
