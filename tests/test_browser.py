"""The widgets in real JupyterLab, served on loopback and driven by headless Chromium."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat
import pytest

playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
expect = playwright.expect

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, BROWSERS)), None)
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
PATIENCE = 240  # seconds for any one thing to happen; a busy machine is slow to import torch
HOSTILE = "<img src=x onerror=document.title=1>.safetensors"
CELLS = {
    "imports": "import boltzbook as bb\nfrom boltzbook import widgets",
    "live_chain": "widgets.live_chain()",
    "side_by_side": "widgets.side_by_side()",
    "completion": "widgets.completion()",
    "unit_explorer": "widgets.unit_explorer()",
    "mean_field_steps": "widgets.mean_field_steps()",
    "cast_walk": "widgets.cast_walk()",
    "results_explorer": "widgets.results_explorer()",
    "own": f"bb.save(bb.RBM(7, 3), {HOSTILE!r})\nwidgets.live_chain({HOSTILE!r})",
}
SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false"},
}

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(CHROMIUM is None, reason="there is no Chromium on the PATH"),
]


@contextmanager
def jupyterlab(home):
    """The address of a server that keeps all its files under `home`."""
    folders = {
        name: str(home / name)
        for name in (
            "JUPYTER_CONFIG_DIR",
            "JUPYTER_DATA_DIR",
            "JUPYTER_RUNTIME_DIR",
            "JUPYTERLAB_SETTINGS_DIR",
            "JUPYTERLAB_WORKSPACES_DIR",
            "IPYTHONDIR",
        )
    }
    for plugin, settings in SETTINGS.items():
        path = home / "JUPYTERLAB_SETTINGS_DIR" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(settings))
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--LabApp.extension_manager=readonly",  # the other asks PyPI
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    path = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
    with (home / "server.log").open("w") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *options],
            cwd=home,
            env=os.environ | folders | {"PATH": path},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    try:
        record = home / "JUPYTER_RUNTIME_DIR" / f"jpserver-{server.pid}.json"
        deadline = time.monotonic() + PATIENCE
        while not (record.exists() and record.read_text().rstrip().endswith("}")):  # it listens
            alive = server.poll() is None and time.monotonic() < deadline
            assert alive, (home / "server.log").read_text()
            time.sleep(0.1)
        info = json.loads(record.read_text())
        yield f"http://127.0.0.1:{info['port']}/lab/tree/play.ipynb?token={info['token']}"
    finally:
        server.terminate()  # it stops its kernels
        try:
            server.wait(PATIENCE)
        finally:
            server.kill()


def run_all(page):
    """JupyterLab drops the command if its kernel is not yet attached, so ask until a cell runs."""
    expect(page.get_by_role("button", name="Python 3 (ipykernel) | Idle")).to_be_visible()
    first = page.locator(".jp-CodeCell .jp-InputPrompt").first
    for _ in range(10):
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator('.lm-Menu [data-command="runmenu:run-all"]').click()
        page.wait_for_timeout(3000)
        if first.text_content() != "[ ]:":
            return
    pytest.fail("JupyterLab ran no cell")


@contextmanager
def running_notebook(home, cells):
    """A page on which all these cells have been told to run."""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in cells])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, home / "play.ipynb")
    expect.set_options(timeout=1000 * PATIENCE)
    with jupyterlab(home) as address, playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        page = browser.new_page(viewport={"width": 1300, "height": 1100})
        page.set_default_timeout(1000 * PATIENCE)
        page.goto(address)
        run_all(page)
        last = page.locator(".jp-CodeCell .jp-InputPrompt").nth(len(cells) - 1)
        failed = page.locator(
            '[data-mime-type="application/vnd.jupyter.stderr"]', has_text="Traceback"
        )
        expect(last.filter(has_text=f"[{len(cells)}]").or_(failed).first).to_be_attached()
        assert failed.all_inner_texts() == []
        yield page
        browser.close()


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with running_notebook(tmp_path_factory.mktemp("lab"), CELLS.values()) as page:
        yield page


class Widget:
    """The output of one cell, as a reader handles it."""

    def __init__(self, page, number):
        self.page, self.cell = page, page.locator(".jp-CodeCell").nth(number)
        self.screen, self.status = self.cell.locator(".bb-screen"), self.cell.locator(".bb-status")
        self.picture = self.screen.locator("img").first
        expect(self.status).to_be_attached()
        self.cell.evaluate("cell => cell.scrollIntoView({block: 'center'})")
        self.settle()

    def settle(self):
        expect(self.screen).to_have_attribute("data-busy", "false")

    def control(self, label):
        named = self.page.locator(f"label:text-is('{label}')")
        return self.cell.locator(".widget-inline-hbox", has=named)

    def press(self, label):
        self.cell.get_by_role("button", name=label).click()

    def slide(self, label, share):
        track = self.control(label).locator(".noUi-base")
        box = track.bounding_box()
        track.click(position={"x": share * box["width"], "y": box["height"] / 2}, force=True)

    def stroke(self, *points):
        """Drag the mouse through points given as shares of the canvas."""
        canvas, mouse = self.cell.locator("canvas.bb-sketch"), self.page.mouse
        canvas.hover()
        box = canvas.bounding_box()
        for n, (x, y) in enumerate(points):
            mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=3)
            if n == 0:
                mouse.down()
        mouse.up()

    @contextmanager
    def changing(self, picture=0):
        """What is done inside must replace this picture, and add none."""
        images = self.screen.locator("img")
        before, count = images.nth(picture).get_attribute("src"), images.count()
        yield
        expect(images.nth(picture)).not_to_have_attribute("src", before)
        expect(images).to_have_count(count)
        expect(self.screen).to_have_count(1)
        expect(self.cell.locator(".jp-OutputArea-child")).to_have_count(1)
        assert images.nth(picture).evaluate("image => image.naturalWidth") > 0


@pytest.fixture
def widget(page):
    return lambda name: Widget(page, list(CELLS).index(name))


def test_play_runs_a_chain_and_pause_stops_it(widget):
    chain = widget("live_chain")
    with chain.changing():
        chain.press("Play")
    with chain.changing():
        pass  # it goes on by itself
    chain.press("Pause")
    chain.settle()
    sweep = int(chain.status.inner_text().split("Sweep ")[1].split()[0].replace(",", ""))
    chain.press("Step")
    expect(chain.status).to_contain_text(f"Sweep {sweep + 1:,} from noise")


def test_a_slider_moves_every_model_on_and_back(widget):
    models = widget("side_by_side")
    noise = models.picture.get_attribute("src")
    with models.changing(0), models.changing(3):
        models.slide("Sweep", 0.5)
    models.settle()
    sweep = models.control("Sweep").locator(".widget-readout").inner_text()
    expect(models.status).to_have_text(f"Sweep {sweep}")
    models.press("Restart")
    expect(models.picture).to_have_attribute("src", noise)


def test_a_stroke_is_held_and_the_eraser_frees_it(widget):
    drawing = widget("completion")
    expect(drawing.status).to_contain_text("392 of 784 pixels held")
    with drawing.changing(0), drawing.changing(1):
        drawing.stroke((0.5, 0.75), (0.75, 0.75))
    expect(drawing.status).to_contain_text("410 of 784 pixels held")  # 9 cells by 2
    drawing.control("Tool").locator("select").select_option("eraser")
    drawing.stroke((0.5, 0.75), (0.75, 0.75))
    expect(drawing.status).to_contain_text("392 of 784 pixels held")
    expect(drawing.cell.locator("canvas.bb-sketch")).to_have_count(1)


def test_another_unit_has_other_images(widget):
    units = widget("unit_explorer")
    with units.changing():
        units.slide("Unit", 0.5)
    units.settle()


def test_mean_field_plays_to_its_end(widget):
    steps = widget("mean_field_steps")
    with steps.changing(1):
        steps.press("Play")
    expect(steps.status).to_contain_text("Sweep 30 ")
    expect(steps.cell.get_by_role("button", name="Play")).to_be_visible()


def test_cast_steps(widget):
    walk = widget("cast_walk")
    with walk.changing():
        walk.press("Step")
    expect(walk.status).to_contain_text("Sweep 5,")


def test_a_menu_chooses_other_results(widget):
    results = widget("results_explorer")
    before = results.status.inner_text()
    results.control("Architecture").locator("select").select_option(label="RBM")
    expect(results.status).not_to_have_text(before)
    expect(results.screen.locator("table")).to_have_count(1)


def test_a_file_name_stays_text(widget):
    own = widget("own")
    expect(own.status).to_contain_text(HOSTILE)
    expect(own.cell.locator("img[src=x]")).to_have_count(0)
