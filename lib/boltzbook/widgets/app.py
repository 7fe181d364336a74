"""The wiring that every widget shares: controls above a screen, and a scene behind them."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import anywidget
import ipywidgets as ui
import traitlets

from boltzbook.errors import BoltzbookError
from boltzbook.widgets.frames import WIDTH, Frame
from boltzbook.widgets.page import as_html
from boltzbook.widgets.scene import Scene
from boltzbook.widgets.subjects import Subject

SLICE = 0.04  # seconds of work for each frame
STATIC = Path(__file__).with_name("static")
Controls = dict[str, Any]


class Screen(anywidget.AnyWidget):
    """Shows `frame`'s HTML and, if it says that there is `more`, asks for the frame after it.

    The browser sets the pace, so there is no thread, no queue of frames on a slow machine, and no
    work for a widget that is out of sight.
    """

    _esm = (STATIC / "screen.js").read_text(encoding="utf-8")
    _css = (STATIC / "widgets.css").read_text(encoding="utf-8")
    frame = traitlets.Dict({"number": 0, "html": "", "more": False}).tag(sync=True)


class App(ui.VBox):
    """Calls `make` with the values of `controls`, and again whenever one of them changes.

    A control that is `live` sets the scene's attribute of its name instead, and the scene goes on.
    Before each new scene, `adjust` may fit controls to the one that changed. With `stride`, there
    are buttons to play and step: along the control "sweeps" if there is one, else by `stride`.
    """

    def __init__(
        self,
        make: Callable[..., Scene],
        controls: Controls,
        *,
        live: Collection[str] = (),
        adjust: Callable[[str], None] = lambda changed: None,
        stride: Callable[[], int] | None = None,
        extras: Sequence[ui.Widget] = (),
        beside: Sequence[ui.Widget] = (),
    ) -> None:
        self.controls, self.screen = controls, Screen(layout={"flex": "1 1 380px"})
        self._make, self._live, self._adjust, self._stride = make, live, adjust, stride
        self._quiet, self._shown = False, 0
        self.play = ui.ToggleButton(description="Play", icon="play", layout={"width": "90px"})
        buttons = [self.play, button("Step", self.step), button("Restart", self.restart)]
        buttons += [extra for extra in extras if isinstance(extra, ui.Button)]
        extras = [extra for extra in extras if extra not in buttons]
        shown = [c for c in controls.values() if c not in beside]
        rows = [[*shown, *extras], buttons if stride else [], [*beside, self.screen]]
        wrapping = {"flex_flow": "row wrap", "max_width": f"{WIDTH + 20}px"}
        super().__init__([ui.HBox(row, layout=wrapping) for row in rows if row])
        self.add_class("bb-app")
        self.scene = self._new_scene("")  # here, bad input is an exception and not a caption
        self.refresh()
        for name, control in controls.items():
            control.observe(lambda _, name=name: self._changed(name), "value")
        self.play.observe(lambda _: self._toggled(), "value")
        self.screen.on_msg(lambda _, number, buffers: self.next_frame(number))

    def __repr__(self) -> str:
        return f"<{type(self.scene).__name__} widget>"

    def refresh(self) -> None:
        """Do a slice of the work, and show how far it got."""
        self._show(self.scene.advance(SLICE).frame(), more=self.scene.busy or self.play.value)

    def next_frame(self, number: int) -> None:
        """The browser has shown frame `number`. A second view, or a late message, is ignored."""
        if number != self._shown:
            return
        if self.play.value and not self.scene.busy:
            self.step()
        else:
            self.refresh()

    def step(self) -> None:
        slider = self.controls.get("sweeps")
        if slider is None:
            self.scene.sweeps += self._stride() if self._stride else 0
            self.refresh()
        elif slider.index + 1 < len(slider.options):
            slider.index += 1
        else:
            self.play.value = False

    def restart(self) -> None:
        if slider := self.controls.get("sweeps"):
            slider.index = 0
        else:
            self._changed("")

    @contextmanager
    def quietly(self) -> Iterator[None]:
        """Set controls without the scene hearing of it."""
        self._quiet = True
        try:
            yield
        finally:
            self._quiet = False

    def _toggled(self) -> None:
        playing, slider = self.play.value, self.controls.get("sweeps")
        self.play.description, self.play.icon = ("Pause", "pause") if playing else ("Play", "play")
        if playing and slider and slider.index + 1 == len(slider.options):
            slider.index = 0
        else:
            self.refresh()

    def _changed(self, name: str) -> None:
        if self._quiet:
            return
        try:
            if name in self._live:
                setattr(self.scene, name, self.controls[name].value)
            else:
                self.scene = self._new_scene(name)
            self.refresh()
        except BoltzbookError as error:  # JupyterLab would hide it in its log
            self._show(Frame(str(error)), more=False)

    def _new_scene(self, changed: str) -> Scene:
        with self.quietly():
            self._adjust(changed)
        return self._make(**{name: control.value for name, control in self.controls.items()})

    def _show(self, frame: Frame, more: bool) -> None:
        self._shown += 1
        self.screen.frame = {"number": self._shown, "html": as_html(frame), "more": more}


def button(label: str, action: Callable[[], None]) -> ui.Button:
    made = ui.Button(description=label, layout={"width": "90px"})
    made.on_click(lambda _: action())
    return made


def menu(label: str, options: Any, **more: Any) -> ui.Dropdown:
    return ui.Dropdown(options=options, **_look(label), **more)


def slider(label: str, value: int, least: int, most: int, wide: bool = False) -> ui.IntSlider:
    return ui.IntSlider(value, min=least, max=most, **_look(label, wide))


def stops(label: str, options: Sequence[Any], value: Any, wide: bool = False) -> ui.SelectionSlider:
    """A slider that stops only at these values."""
    return ui.SelectionSlider(options=list(options), value=value, **_look(label, wide))


def model_menu(choices: Sequence[Subject]) -> ui.Dropdown:
    names = [choice.name for choice in choices]
    if len(set(names)) < len(names):  # the browser tells options apart by their text
        names = [f"{n + 1}. {name}" for n, name in enumerate(names)]
    return menu("Model", list(zip(names, choices, strict=True)))


def seed_slider() -> ui.IntSlider:
    return slider("Seed", 0, 0, 99)


def image_slider() -> ui.IntSlider:
    return slider("Image", 0, 0, 0)


def fit_images(controls: Controls) -> None:
    """Let the control "image" range over the images of the chosen model."""
    controls["image"].max = controls["model"].value.count - 1


def _look(label: str, wide: bool = False) -> dict[str, Any]:
    style = {"description_width": "84px"}
    return {"description": label, "style": style, "layout": {"width": "524px" if wide else "260px"}}
