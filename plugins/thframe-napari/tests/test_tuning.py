"""Painting, and tuning to it."""

import numpy as np
from scipy import ndimage

import thframe


def jaccard(mask, truth):
    return ((mask > 0) & truth).sum() / ((mask > 0) | truth).sum()


def tune(user, stop_at=None):
    panel = user.widget.tune
    user.click(panel.starter)
    if stop_at is not None:
        user.wait(lambda: panel.progress.value() >= stop_at or panel.starter.isEnabled())
        user.click(panel.stopper)
    user.wait(panel.starter.isEnabled)
    assert not panel.message.is_error, panel.message.text()
    return panel.message.text()


def test_scribbles_on_two_images_give_a_recipe_and_stay(user, viewer, widget):
    user.recipe("otsu")
    user.pick(user.controls["foreground"], "dark")
    painted = []
    for seed in (0, 1):
        image, truth = (each[:150, :200] for each in thframe.sample.sample(seed))
        viewer.add_image(image, name=f"cells {seed}")
        user.pick(widget.chooser.menu, f"cells {seed}")
        for button, where in ((widget.tune.object, truth), (widget.tune.background, ~truth)):
            user.click(button)
            layer = viewer.layers.selection.active
            assert layer.mode == "paint"
            layer.brush_size = 3
            for point in np.argwhere(ndimage.binary_erosion(where, iterations=2))[::300]:
                layer.paint(point, layer.selected_label)
        painted.append((layer, layer.data.copy()))
    assert widget.tune.listing.text() == "Tunes on: cells 0 scribbles, cells 1 scribbles"
    for name, visible in [("cells 0", [True, False, False]), ("cells 1", [False, True, True])]:
        user.pick(widget.chooser.menu, name)
        layers = painted[0][0], painted[1][0], viewer.layers["cells 1"]
        assert [layer.visible for layer in layers] == visible
    assert jaccard(user.preview().data, truth) < 0.1
    assert "Estimated jaccard" in tune(user)
    assert widget.recipes.menu.currentText() == "tuned"
    assert "2 image(s)" in widget.recipes.recipe.description
    assert jaccard(user.preview().data, truth) > 0.7
    assert all(layer in viewer.layers and (layer.data == was).all() for layer, was in painted)


def test_a_corrected_plane_tunes_the_options_of_the_recipe(user, viewer, widget, cells):
    planes = np.array([[cells // 2, cells // 4], [cells, cells // 4]])
    viewer.add_image(planes, axis_labels=("time", "channel", "y", "x"))
    viewer.dims.set_current_step(0, 1)
    user.recipe("fixed")
    user.type(user.controls["selector"].form.controls["thresholds"], "120")
    before = user.preview().data.copy()
    user.click(widget.tune.corrector)
    layer = viewer.layers.selection.active
    assert np.array_equal(layer.data, before)
    layer.data_setitem(np.nonzero(cells[None, None] > 70), 1)
    assert np.array_equal(layer.data[0, 1], cells > 70)  # it shows on every channel
    widget.tune.keeps_steps.click()
    tune(user)
    assert widget.recipes.recipe.selector.name == "fixed"
    assert jaccard(before[0, 0], cells > 70) < 0.6
    assert jaccard(user.preview().data[0, 0], cells > 70) > 0.9


def test_tuning_on_a_loaded_mask_can_be_stopped(user, viewer, widget, sample):
    viewer.add_image(np.dstack([sample[0] * 0, sample[0], sample[0][::-1]]))
    user.pick(widget.chooser.channel, "green")
    user.preview()
    viewer.add_labels(sample[1])
    user.click(widget.tune.adopter)
    assert "was stopped" in tune(user, stop_at=2)
    assert widget.recipes.menu.currentText() == "tuned"
    assert jaccard(user.preview().data, sample[1]) > 0.8


def test_too_few_labels_get_a_message(user, viewer, widget, cells):
    viewer.add_image(cells)
    panel = widget.tune
    user.click(panel.starter)
    assert "Paint some objects" in panel.message.text()
    viewer.layers.selection.active = user.preview()
    user.click(panel.adopter)
    assert "of your own" in panel.message.text()
    user.click(panel.object)
    viewer.layers.selection.active.paint((50, 50), 1)
    user.click(panel.starter)
    user.wait(panel.starter.isEnabled)
    assert panel.message.is_error and "background" in panel.message.text()


def test_what_was_painted_is_never_replaced(user, viewer, cells):
    viewer.add_image(cells)
    preview = user.preview()
    assert not preview.editable
    painted = [preview, user.apply()]
    for layer in painted:
        layer.editable = True
        layer.paint((20, 20), 7)
    user.recipe("li")
    assert not painted[1].visible  # it would cover the preview
    assert user.preview() is not preview
    user.apply()
    assert all(layer in viewer.layers and layer.data[20, 20] == 7 for layer in painted)
