"""A reader takes only its own files, and a writer's file holds what it was given."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from thframe.core.arrays import Array
from thframe.core.errors import InputError, OutputError
from thframe.core.file_format import OutputImage, Reader, Writer, head_of
from thframe.core.geometry import Geometry
from thframe.core.histogram import Histogram
from thframe.core.raster import Raster
from thframe.core.windows import tiles, whole
from thframe.io.detection import readers
from thframe.io.reading import images_of
from thframe.testing.expectations import expect, sample_images


def check_reader(reader: Reader, *files: Path) -> None:
    noise = np.random.default_rng(0).bytes(1000)
    expect(not reader.recognizes(Path("noise"), noise), reader, "takes random bytes for its format")
    for path in files:
        expect(_takes(reader, path), reader, f"does not recognize {path}")
        if (whole := _values(reader, path)) and path.is_file():
            _check_truncated(reader, path, whole)


def check_writer(writer: Writer) -> None:
    written = 0
    for image in _outputs():
        with tempfile.TemporaryDirectory() as folder:
            partial, path = Path(folder, ".partial"), Path(folder, f"mask{writer.suffixes[0]}")
            try:
                writer.write(partial, image)
            except OutputError:  # a format need not hold stacks, or labels
                continue
            expect(partial.exists(), writer, "must write to the very path that it is given")
            partial.rename(path)
            written += 1
            if reader := next((r for r in readers() if _takes(r, path)), None):
                expect(_holds(reader, path, image), writer, "wrote a file that reads back changed")
    expect(written, writer, "refused every mask")


def _takes(reader: Reader, path: Path) -> bool:
    if path.is_dir():
        return bool(reader.members(sorted(path.iterdir())))
    return reader.recognizes(path, head_of(path))


def _values(reader: Reader, path: Path) -> list[Array]:
    """Return the pixels of each image in a file, whose windows must agree with the whole."""
    if isinstance(opened := reader.read(path), Histogram):
        return []
    values = []
    for raster in images_of(opened, reader):
        whole = raster.load()
        where = tuple(slice(size // 3, size // 2 + 1) for size in raster.shape)
        same = np.array_equal(raster.window(where).pixels, whole.pixels[where], equal_nan=True)
        expect(same, reader, f"gives other values for a window of {path} than for all of it")
        values.append(np.array(whole.pixels))
    return values


def _check_truncated(reader: Reader, path: Path, whole: list[Array]) -> None:
    data = path.read_bytes()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        (cut := Path(folder, path.name)).write_bytes(data[: len(data) // 2])
        try:
            values = _values(reader, cut)
        except Exception:  # users see any error as a damaged file
            return
    same = len(values) == len(whole) and all(
        np.array_equal(*pair, equal_nan=True) for pair in zip(values, whole, strict=True)
    )
    expect(same, reader, f"reads half of {path} without an error")


def _outputs() -> Iterator[OutputImage]:
    """Yield masks and labels, flat and stacked, that come in bands as a large image's do."""
    for image in sample_images()[::3]:
        for values in (image.pixels > 100, image.pixels // np.uint8(100)):
            yield _in_bands(values, image.axes)


def _in_bands(values: Array, axes: str) -> OutputImage:
    bands = tiles(whole(values.shape), (1, 24, values.shape[-1])[-values.ndim :])
    pieces = [(window, values[window]) for window in bands]
    return OutputImage(values.shape, axes, Geometry(), values.dtype != bool, lambda _: pieces)


def _holds(reader: Reader, path: Path, image: OutputImage) -> bool:
    try:
        raster: Raster = images_of(reader.read(path), reader)[0]
        back = raster.load().gray()
    except InputError:
        return False
    pixels = back.pixels.T if back.axes.startswith("XY") else back.pixels
    return np.array_equal((pixels if image.is_labels else pixels != 0).squeeze(), image.whole())
