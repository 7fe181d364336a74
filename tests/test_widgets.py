"""The controls, driven from Python. test_browser.py drives them from a browser."""

import matplotlib.pyplot as plt
import pandas as pd
import pytest
from PIL import Image

import boltzbook as bb
from boltzbook import results, widgets
from boltzbook.models import pretrained_names
from boltzbook.widgets import subjects

ON_MODELS = [
    widgets.live_chain,
    widgets.side_by_side,
    widgets.completion,
    widgets.unit_explorer,
    widgets.mean_field_steps,
    widgets.cast_walk,
]


@pytest.fixture
def models(monkeypatch):
    monkeypatch.setattr(subjects, "OWN_SWEEPS", 3)
    return [bb.DBM([(4, 6), 5, 4, 3], scale=1.0), bb.RBM(7, 2, scale=1.0)]


def tick(app):
    """What the browser does when it has shown a frame."""
    app.next_frame(app.screen.frame["number"])


def settled(app):
    while app.scene.busy:
        assert app.screen.frame["more"]
        tick(app)
    return app.screen.frame["html"]


@pytest.mark.parametrize("widget", ON_MODELS)
def test_every_control_changes_what_is_shown(widget, models):
    def shown(app):
        app.restart()
        for _ in range(3):
            app.step()
        return settled(app)

    for name in widget(models).controls.keys() - {"sweeps"}:
        app = widget(models)
        if widget is widgets.live_chain:
            app.controls["begin"].value = "image"
        before, control = shown(app), app.controls[name]
        assert shown(app) == before
        if name == "drawing":
            control.value = "1" * len(control.value)
        elif hasattr(control, "options"):
            control.index = 0 if control.index else 1
        else:
            control.value += 1
        assert shown(app) != before, name
        assert "<figure>" in shown(app) and not app.screen.frame["more"]


def test_play_pause_step_and_restart(models):
    app = widgets.live_chain(models)
    first = settled(app)
    app.play.value = True
    for _ in range(3):
        tick(app)
    app.next_frame(app.screen.frame["number"] - 1)  # as from a second view of the widget
    assert app.scene.done == 3 and app.screen.frame["more"] and app.play.description == "Pause"
    app.play.value = False
    app.controls["temperature"].value = 2.0
    app.step()
    assert (app.scene.done, app.scene.temperature, app.screen.frame["more"]) == (4, 2.0, False)
    app.controls["temperature"].value = 1.0
    app.restart()
    assert settled(app) == first


def test_play_moves_a_slider_to_its_end_and_then_starts_over(models):
    app = widgets.mean_field_steps(models)
    app.play.value = True
    for _ in range(200):
        tick(app)
    assert app.controls["sweeps"].value == app.scene.done == 30 and not app.play.value
    app.play.value = True
    assert app.controls["sweeps"].value == 0 and app.screen.frame["more"]


def test_controls_follow_the_model(models):
    app = widgets.unit_explorer(models)
    app.controls["unit"].value = 4
    app.controls["layer"].value = 3
    assert (app.scene.layer, app.scene.unit) == (3, 2)
    app.controls["model"].index = 1
    assert (app.scene.layer, app.scene.unit) == (1, 1)


def test_a_stroke_is_held_until_another_image_is_chosen(models):
    app = widgets.completion(models)
    settled(app)
    sketch = app.controls["drawing"]
    assert sketch.columns == 6 and sketch.value.endswith("?" * 12)
    sketch.value = "?" * 22 + "10"
    app.controls["seed"].value = 1
    app.restart()
    settled(app)
    assert app.scene.probabilities[:, -2:].unique(dim=0).tolist() == [[1, 0]]
    assert app.scene.known.sum() == 2
    app.controls["model"].index = 1
    settled(app)
    assert sketch.columns == 3 and sketch.value[6:] == "?  "


def test_models_of_one_name_can_be_told_apart(models):
    menu = widgets.live_chain([models[0], models[0].copy()]).controls["model"]
    assert len({label for label, _ in menu.options}) == 2


@pytest.mark.parametrize("widget", ON_MODELS)
def test_what_is_not_a_model_is_refused(widget, tmp_path):
    (text := tmp_path / "notes.txt").write_text("not a model")
    for source, message in [
        ("mnist-gan", "neither a checkpoint file nor a shipped model"),
        (tmp_path, "neither a checkpoint file"),
        (text, "not a checkpoint"),
        (0, "not int"),
        ([], "no model to show"),
        (bb.DAE([4, 2]), "cannot show"),
    ]:
        with pytest.raises(bb.BoltzbookError, match=message):
            widget(source)


@pytest.mark.slow
@pytest.mark.parametrize("widget", ON_MODELS)
def test_a_widget_needs_no_arguments_and_shows_every_shipped_model(widget, monkeypatch):
    monkeypatch.setattr(subjects, "OWN_SWEEPS", 3)
    app = widget()
    assert "mnist-" in settled(app)
    if menu := app.controls.get("model"):
        for index, (name, _) in enumerate(menu.options):
            menu.index = index
            assert name in settled(app) and name in pretrained_names()


@pytest.fixture
def folder(tmp_path):
    """Made-up results: two seeds of a cell of Cho's, another method, a cell of Hu's, and horses."""
    cho = {"profile": "reduced", "dataset": "mnist", "binarize": "threshold", "arch": "L2"}
    cho |= {"phase": "after_finetuning", "metric": "test_bound_nats", "split": "test"}
    hu = cho | {
        "task": "hu",
        "arch": "rbm",
        "method": "pcd",
        "phase": "frozen_features",
        "n_labels": 600,
    }
    rows = [
        cho | {"task": "a", "method": "sdae_rbm", "seed": 0, "value": -90},
        cho | {"task": "b", "method": "sdae_rbm", "seed": 1, "value": -92},
        cho | {"task": "c", "method": "sh", "seed": 0, "value": -99},
        hu | {"metric": "test_error_pct", "value": 11, "low": 10, "high": 12},
        cho | {"task": "d", "dataset": "horses", "arch": "<i>mine", "value": -300},
    ]
    points = [
        {"profile": "reduced", "task": task, "stage": "finetuning", "update": update}
        | {"metric": "reconstruction_error", "value": 1 / update}
        for task in "abc"
        for update in (10, 20)
    ]
    for name, table, columns in [
        ("results", rows, results.RESULT_COLUMNS),
        ("curves", points, results.CURVE_COLUMNS),
    ]:
        pd.DataFrame(table, columns=list(columns)).to_csv(tmp_path / f"{name}.csv", index=False)
    (picture := results.picture_path("reduced", "a", "samples", tmp_path)).parent.mkdir(
        parents=True
    )
    Image.new("L", (40, 20)).save(picture)
    return tmp_path


def test_our_value_stands_beside_the_papers(folder):
    cho = widgets.ResultsExplorer(folder, arch="L2", method="sdae_rbm")
    assert cho.table()[["ours", "paper"]].to_numpy().tolist() == [["-91.0", "-85.44"]]
    _, (chart,), (picture,) = cho.advance().frame().rows
    assert list(chart.lines) == ["seed 0", "seed 1"] and picture.width == 2 * picture.height
    plt.close(cho.figure())
    hu = widgets.ResultsExplorer(folder, arch="rbm").table()
    assert hu[["ours", "paper"]].to_numpy().tolist() == [["11.00 ± 1.00", "9.15"]]
    with pytest.raises(bb.BoltzbookError, match="arch must be one of L2, rbm"):
        widgets.ResultsExplorer(folder, arch="L4")


def test_the_results_menus_offer_only_what_was_run(folder):
    app = widgets.results_explorer(folder)
    app.controls["method"].value = "sh"
    assert "-99.0" in settled(app)
    app.controls["data"].value = "horses"
    assert [value for _, value in app.controls["arch"].options] == ["<i>mine"]
    assert "-300.0" in settled(app) and "<i>" not in settled(app)
    with pytest.raises(bb.BoltzbookError, match="There is no"):
        widgets.results_explorer(folder / "elsewhere")
