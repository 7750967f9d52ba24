"""thframe in napari. The manifest, `napari.yaml`, names the widget and the sample."""
