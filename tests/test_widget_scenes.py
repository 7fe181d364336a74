"""What the widgets compute, checked against the library and against exact answers."""

import itertools

import matplotlib.pyplot as plt
import numpy as np
import pytest
import torch

import boltzbook as bb
from boltzbook import widgets
from boltzbook.sampling import mean_field
from boltzbook.widgets import inpainting, pixels, subjects, units
from boltzbook.widgets.frames import Chart, Frame
from boltzbook.widgets.page import as_html

MODELS = {
    "rbm of no shape": lambda: bb.RBM(7, 3, scale=1.0),
    "one pixel": lambda: bb.RBM(1, 1, scale=1.0),
    "deep dbm": lambda: bb.DBM([(4, 6), 5, 4, 3, 2], scale=1.0),
    "float64": lambda: bb.DBM([9, 4, 3], scale=1.0).to(torch.float64),
    "colour": lambda: bb.DBM([(5, 4, 3), bb.Conv(2, 2), 3], scale=1.0),
    "conv drbn": lambda: bb.DRBN([(6, 7), bb.Conv(3, 3), bb.Conv(2, 2, 2), 4], scale=1.0),
    "dbn": lambda: bb.DBN([8, 5, 3], scale=1.0),
}
SCENES = [
    widgets.LiveChain,
    widgets.SideBySide,
    widgets.Completion,
    widgets.UnitExplorer,
    widgets.MeanFieldSteps,
    widgets.CastWalk,
]
REFUSED = {
    widgets.Completion: ["dbn"],
    widgets.MeanFieldSteps: ["dbn", "conv drbn"],
    widgets.CastWalk: ["dbn", "conv drbn"],
}


@pytest.fixture(autouse=True)
def short_warm_up(monkeypatch):
    monkeypatch.setattr(subjects, "OWN_SWEEPS", 3)


def images(n, width, seed=0):
    return bb.Rng(seed).uniform(n, width) < 0.5


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("scene", SCENES)
def test_a_scene_is_the_same_however_its_work_is_cut_up(scene, name):
    model = MODELS[name]()
    if name in REFUSED.get(scene, ()):
        with pytest.raises(bb.BoltzbookError, match=r"cannot show .* because"):
            scene(model)
        return
    whole, pieces = scene(model, sweeps=4).advance(), scene(model, sweeps=4)
    pages = set()
    while pieces.busy:
        pages.add(as_html(pieces.advance(0).frame()))
    assert as_html(pieces.frame()) == as_html(whole.frame())
    assert whole.done == 4 and len(pages) >= 5 and whole.frame().caption
    assert "nan" not in "".join(page.split("<img")[0] for page in pages)


@pytest.mark.parametrize("scene", SCENES)
def test_a_scene_has_a_figure_and_leaves_the_model_alone(scene, tmp_path):
    model = MODELS["deep dbm"]()
    before = model.copy()
    bb.save(model, path := tmp_path / "$\\oops$ <b>.safetensors")
    shown = scene(path, sweeps=2)
    figure = shown.figure()
    figure.canvas.draw()  # a file's name is not read as TeX
    plt.close(figure)
    assert len(figure.axes) == sum(map(len, shown.frame().rows))
    assert "&lt;b&gt;.safetensors" in as_html(shown.frame())
    scene(model, sweeps=2).advance()
    assert all(map(torch.equal, model.parameters().values(), before.parameters().values()))
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("shape", [(1,), (7,), (3, 5), (2, 3, 1), (2, 3, 5), (2, 2, 2, 2)])
def test_a_layout_shows_each_unit_once(shape):
    places = pixels.layout(shape)
    assert sorted(places[places != pixels.GAP]) == list(range(np.prod(shape)))


def test_a_feature_map_is_one_upright_tile():
    maps = np.arange(12).reshape(2, 3, 2)
    places = pixels.layout(maps.shape)
    assert (places[:, :3] == maps[..., 0]).all() and (places[:, 4:] == maps[..., 1]).all()


def test_the_pictures_of_a_chain_are_its_states():
    model = MODELS["deep dbm"]()
    chain = widgets.LiveChain(model, seed=3, sweeps=25).advance()
    shown = [panel.pixels()[..., 0] / 255 for panel in chain.frame().rows[0]]
    expected = bb.sample(model, 1, steps=25, seed=3).view(4, 6)
    assert np.allclose(shown[0], expected, atol=0.003)
    for picture, state in zip(shown[1:], chain.states, strict=True):
        assert picture.ravel()[: state.numel()].tolist() == state[0].tolist()


def test_temperature_divides_the_inputs():
    model = bb.RBM.from_arrays([np.zeros((2, 1))], [[2.0, -1.0], [0.0]])
    chain = widgets.LiveChain(model, temperature=4, sweeps=1).advance()
    assert torch.allclose(chain.probabilities, torch.tensor([0.5, -0.25]).sigmoid())


def test_a_chain_starts_at_the_chosen_image():
    x = images(3, 7)
    chain = widgets.LiveChain(MODELS["rbm of no shape"](), begin="image", image=2, images=x)
    assert torch.equal(chain.advance().states[0][0], x[2])


def test_models_side_by_side_share_their_noise_and_run_their_own_chains():
    models = [bb.RBM(16, 4, scale=1.0), bb.DBM([16, 5, 3], scale=1.0), bb.DRBN([16, 5, 3])]
    scene = widgets.SideBySide(models, chains=3, seed=5, sweeps=12).advance()
    assert all(torch.equal(x, scene.seen[0][0]) for x in scene.seen[0])
    for model, x in zip(models, scene.seen[12], strict=True):
        assert torch.allclose(x, bb.sample(model, 3, steps=12, seed=5))
    scene.sweeps = 2
    assert scene.frame() == widgets.SideBySide(models, chains=3, seed=5, sweeps=2).advance().frame()


@pytest.mark.parametrize("name", ["deep dbm", "conv drbn", "colour", "rbm of no shape"])
def test_a_completion_is_inpaint(name):
    model = MODELS[name]()
    x = images(2, model.sizes[0])
    scene = widgets.Completion(model, image=1, images=x, seed=4, sweeps=9).advance()
    rows = x[1].repeat(inpainting.CHAINS, 1)
    assert 0 < scene.known.sum() < model.sizes[0]
    assert torch.allclose(
        scene.probabilities, bb.inpaint(model, rows, scene.known, steps=9, seed=4)
    )


def test_completions_dispute_only_what_is_open():
    scene = widgets.Completion(bb.RBM(4, 1), drawing="???1")
    scene.probabilities = torch.tensor([[0.9, 0.6, 0.1, 1.0], [0.4, 0.9, 0.3, 1.0]])
    assert scene.disputed == 1


def test_hiding_the_bottom_half():
    drawing = inpainting.hidden_part([1, 0, 0, 1, 1, 1], pixels.layout((2, 3)), "bottom half")
    assert drawing == "100???"


def test_the_unit_explorer_ranks_images_and_shows_weights():
    model, x = MODELS["rbm of no shape"](), images(45, 7)
    scene = widgets.UnitExplorer(model, unit=2, images=x, sweeps=0).advance()
    assert torch.allclose(scene.activity, model.hidden(x)[:, 2])
    best = scene.frame().rows[0][0].pixels()[:3, :3, 0].ravel()[:7] > 0
    assert best.tolist() == x[scene.activity.argmax()].tolist()
    deep = MODELS["deep dbm"]()
    expected = (deep.weights[0] @ deep.weights[1])[:, 3]
    assert torch.allclose(units.projection(deep, 2, 3), expected, atol=1e-5)


def test_the_effect_of_a_lone_unit_is_known_exactly():
    W, b = torch.tensor([[2.0], [-1.0], [0.0]]), torch.tensor([-1.0, 0.5, 0.3])
    scene = widgets.UnitExplorer(bb.RBM.from_arrays([W], [b, [0.0]]), sweeps=5).advance()
    assert torch.allclose(scene.effect, (b + W[:, 0]).sigmoid() - b.sigmoid())


def test_only_the_clamp_parts_the_three_rows_of_samples():
    model = bb.DRBN([(20, 20), bb.Conv(4, 3)], scale=0.5)  # large enough for the fast draws
    model.weights[0][:, 1] = 0
    scene = widgets.UnitExplorer(model, unit=1, sweeps=3).advance()
    held = scene.states[1].view(3, -1, 4)[..., 1]
    assert held[1].all() and not held[2].any() and 0 < held[0].float().mean() < 1
    assert scene.effect.abs().max() < 1e-5 < scene.probabilities[0].std(0).max()


def test_a_group_is_the_units_that_go_together():
    a, b = bb.Rng(0).uniform(2, 50)
    means = torch.stack([1 - a, b, a, 0 * a, a + 0.1 * b], 1)
    assert units.most_alike(means, 2, 2).tolist() == [2, 4]
    assert units.most_alike(means, 3, 1).tolist() == [3]  # even one that never changes


@pytest.mark.parametrize("begin", ["random means", "an upward pass"])
def test_mean_field_steps_are_the_librarys_and_raise_a_true_bound(begin):
    model, x = bb.DBM([6, 3, 3, 2], scale=1.5), images(1, 6)
    scene = widgets.MeanFieldSteps(model, begin=begin, images=x, seed=2, sweeps=6).advance()
    rng = bb.Rng(2) if begin == "random means" else None
    for ours, theirs in zip(scene.means[6], mean_field(model, x, 6, 0, rng), strict=True):
        assert torch.allclose(ours.float(), theirs.float(), atol=1e-3)
    hidden = torch.tensor(list(itertools.product([0.0, 1.0], repeat=8))).split([3, 3, 2], 1)
    exact = (-model.energy([x.repeat(256, 1), *hidden])).logsumexp(0)
    assert (np.diff(scene.bounds) > -1e-5).all()
    assert scene.bounds[0] < scene.bounds[-1] < exact


def test_adaptive_weights_spread_casts_visits():
    model = bb.RBM.from_arrays([np.zeros((30, 2))], [np.full(30, 6.0), np.zeros(2)])
    walks = [
        widgets.CastWalk(model, hottest=0.7, adaptive=adaptive, sweeps=400).advance()
        for adaptive in (False, True)
    ]
    fixed, adaptive = (walk.shares[:3].sum() for walk in walks)
    assert fixed > 80 and adaptive < 40
    assert walks[0].visits.sum() == 4000


@pytest.mark.parametrize("y", [[], [0.0], [-7.0, -7.0], [1.0, np.nan, np.inf], [1e-9, 2e-9]])
def test_a_chart_survives_few_flat_or_missing_points(y):
    lines = {"<a>": (range(len(y)), y), "b": ([], [])}
    page = as_html(Frame("<s>", [[Chart("<t>", "<x>", "<y>", lines)]], "<c>"))
    assert "nan" not in page and "inf" not in page
    assert not any(f"<{tag}>" in page for tag in "astxyc")


@pytest.mark.parametrize(
    ("scene", "options", "message"),
    [
        (widgets.LiveChain, {"temperature": 0}, "temperature must be"),
        (widgets.LiveChain, {"begin": "data"}, "begin must be one of"),
        (widgets.LiveChain, {"image": 40}, "from 0 to 39"),
        (widgets.LiveChain, {"images": np.ones((2, 5))}, "24 visible units"),
        (widgets.LiveChain, {"sweeps": -1}, "sweeps must be"),
        (widgets.Completion, {"drawing": "01?"}, "24 letters"),
        (widgets.Completion, {"hide": "corner"}, "hide must be one of"),
        (widgets.UnitExplorer, {"layer": 5}, "no unit 0 in a hidden layer 5"),
        (widgets.UnitExplorer, {"unit": 5}, "no unit 5"),
        (widgets.CastWalk, {"hottest": 1}, "hottest is a beta"),
    ],
)
def test_bad_settings_are_refused(scene, options, message):
    with pytest.raises(bb.BoltzbookError, match=message):
        scene(MODELS["deep dbm"](), **options)
