"""Write a mask or a label image in the format that its name says."""

import os
from importlib import import_module
from pathlib import Path

from thframe.core.errors import OutputError
from thframe.io.atomic import whole_file
from thframe.io.canvas import Canvas
from thframe.io.formats import is_zarr

WRITERS = {
    ".png": "pictures",
    ".tif": "tiff",
    ".tiff": "tiff",
    ".nii.gz": "nifti",
    ".npy": "npy",
    ".zarr": "zarr",
}


def write(path: Path, canvas: Canvas) -> None:
    suffix = next((suffix for suffix in WRITERS if path.name.lower().endswith(suffix)), None)
    if suffix is None:
        raise OutputError(f"{path} must end in one of {', '.join(WRITERS)}")
    if os.path.isdir(path) and not is_zarr(path):  # noqa: PTH112, as names may be too long
        raise OutputError(f"{path} is a folder, so it is kept; choose another name")
    with whole_file(path) as partial:
        import_module(f"thframe.io.formats.{WRITERS[suffix]}").write(partial, canvas)
