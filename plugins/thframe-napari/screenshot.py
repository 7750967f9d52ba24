"""Make docs/images/napari.png: xvfb-run -a -s "-screen 0 1366x768x24" python screenshot.py"""

from pathlib import Path

import napari
from qtpy.QtCore import QTimer

viewer = napari.Viewer()
viewer.window.set_geometry(0, 0, 1366, 740)
widget = viewer.window.add_plugin_dock_widget("thframe-napari", "Threshold")[1]
widget.recipes.choose("nuclei")
widget.recipes.form.controls["prepare"].slots[1].opener.click()
viewer.open_sample("thframe-napari", "nuclei")


def shoot():
    picture = Path(__file__).parents[2] / "docs" / "images" / "napari.png"
    viewer.screenshot(str(picture), canvas_only=False, flash=False)
    viewer.close()


widget.previewer.shown.connect(lambda: QTimer.singleShot(5000, shoot))  # once it is measured
napari.run()
