"""Masks as Zarr."""

from pathlib import Path

from thframe.core.file_format import OutputImage
from thframe.core.read_errors import extra


def write(path: Path, image: OutputImage) -> None:
    zarr, array = extra("zarr", "zarr"), None
    multiscale = image.geometry.native.get("multiscale")
    if multiscale:
        zarr.create_group(path, zarr_format=2, attributes={"multiscales": [multiscale]})
    for window, values in image.pieces(False):
        if array is None:  # the first piece is a whole one, so no chunk is written twice
            array = zarr.create_array(
                path / "0" if multiscale else path,
                shape=image.shape,
                dtype=image.dtype,
                chunks=values.shape if values.size < 1 << 26 else "auto",
                fill_value=0,
                zarr_format=2,
                chunk_key_encoding={"name": "v2", "separator": "/"},
                config={"write_empty_chunks": True},  # so that it never looks inflated
            )
        array[window] = image.as_bytes(values, 1)
