"""How soon the napari plugin's preview follows a change, and whether a large layer stalls it.

Needs plugins/thframe-napari and a screen: xvfb-run -a python benchmarks/napari_preview.py
"""

import itertools
import statistics
import time

import dask.array as da
import napari
import numpy as np
from qtpy.QtCore import QEventLoop, Qt, QTimer
from timing import duration, hardware, print_table

import thframe

SIDE, PLANES, CHANGES = 2048, 256, 11


def wait(seconds=None, signal=None, until=None):
    """Run the window's events for a time, or until a signal comes or a condition holds."""
    loop, timer = QEventLoop(), QTimer()
    timer.timeout.connect(lambda: (until is None or until()) and loop.quit())
    timer.start(round(1000 * (seconds or (0.01 if until else 600))))
    if signal:
        signal.connect(loop.quit)
    loop.exec()
    timer.stop()


def following(viewer, widget, name):
    """Return the median times from a change until the layer has the mask, and until it is drawn."""
    recipe = thframe.load_recipe(name)
    widget.recipes.load(name, recipe)
    wait(signal=widget.previewer.shown)
    steps, updated, drawn = widget.recipes.form.controls["leave_out"], [], []
    for n in range(CHANGES):
        wait(1)
        start = time.perf_counter()
        steps.set(set(recipe.leave_out) ^ ({"padding"} if n % 2 == 0 else set()))
        steps.changed.emit()
        wait(signal=widget.previewer.shown)
        updated.append(time.perf_counter() - start)
        viewer.window._qt_viewer.canvas.native.repaint()
        drawn.append(time.perf_counter() - start)
    return [duration(statistics.median(times)) for times in (updated, drawn)]


def stalling(act):
    """Return how long an action takes, and the longest that the window answers nothing in it."""
    ticks, timer = [time.perf_counter()], QTimer()
    timer.setTimerType(Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start(5)
    act()
    ticks.append(time.perf_counter())
    timer.stop()
    return duration(ticks[-1] - ticks[0]), duration(
        max(b - a for a, b in itertools.pairwise(ticks))
    )


def main():
    print(f"{hardware()}, napari {napari.__version__}\n")
    viewer = napari.Viewer()
    viewer.window.resize(1366, 740)
    widget = viewer.window.add_plugin_dock_widget("thframe-napari", "Threshold")[1]
    tiles = [thframe.sample.sample(seed)[0] for seed in range(6)]
    levels = np.block([tiles[n:] + tiles[:n] for n in range(7)])[:SIDE, :SIDE].astype(np.uint16)
    image = 16 * levels + np.random.default_rng(0).integers(16, size=levels.shape, dtype=np.uint16)
    viewer.add_image(image)
    wait(signal=widget.previewer.shown)
    rows = ([f"`{name}`", *following(viewer, widget, name)] for name in ("otsu", "auto", "nuclei"))
    print_table(["4 MP, 16 bits", "Layer updated", "Drawn"], rows)

    viewer.layers.clear()
    widget.recipes.choose("otsu")
    stack = da.map_blocks(
        lambda block_id=None: np.roll(image, 7 * block_id[0], axis=1)[None],
        chunks=((1,) * PLANES, (SIDE,), (SIDE,)),
        meta=np.empty((0, 0, 0), np.uint16),
    )

    def open_stack():
        viewer.add_image(stack, contrast_limits=(0, 4096))
        wait(signal=widget.previewer.shown)

    def step():
        for plane in range(10):
            viewer.dims.set_current_step(0, plane)
            wait(signal=widget.previewer.shown)

    def apply():
        widget.applier.click()
        wait(until=widget.applier.isEnabled)
        assert viewer.layers[-1].data.shape == stack.shape, widget.message.text()

    actions = {
        "Open and preview": open_stack,
        "Step through 10 planes": step,
        "Apply to all": apply,
    }
    header = [f"{stack.nbytes / 1e9:.1f} GB Dask stack, `otsu`", "Time", "Longest stall"]
    print_table(header, ([name, *stalling(act)] for name, act in actions.items()))
    viewer.close()


if __name__ == "__main__":
    main()
