"""Save one synthetic two-class scene in the forms people bring.

`make` returns, for each file, what a right tool does:
  shape, axes  of the mask (upright for EXIF; the file's own order for NIfTI)
  threshold    [lo, hi] with lo <= t < hi, in the file's physical units; the mask is value > t
  above, crc32 pixel count of that mask, and CRC-32 of its C-order 0/1 bytes
  valid        pixels that belong in the histogram (not transparent, NaN or nodata)
  channels     the same facts for each channel; for colour the top-level entry holds for any
               usual gray conversion (mean, Rec. 601, Rec. 709)
  bright       min-is-white files only: pixels that look bright, which are those NOT above t
  error        a clear error naming this cause (with `channels`: unless a channel is chosen)
"""

import contextlib
import zlib
from pathlib import Path
from typing import Any

import imagecodecs
import nibabel
import numpy as np
import pydicom
import tifffile
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[Any]
Facts = dict[str, Any]

Y, X = np.mgrid[:64, :96]
BARS = ((Y >= 8) & (Y < 56) & (X >= 8) & (X < 22)) | ((Y >= 44) & (Y < 56) & (X >= 8) & (X < 52))
TRUE = BARS | ((Y - 22) ** 2 + (X - 66) ** 2 < 15**2)  # an L and a disc
INSIDE = (Y >= 4) & (Y < 60) & (X >= 4) & (X < 92)  # all but a 4-pixel border
NOISE = (X * 8 + Y * 13) % 21 - 10  # flat (tails would move entropy methods), and needs no RNG
GRAY = (np.where(TRUE, 200, 50) + NOISE).astype(np.uint8)
GRAY16 = GRAY.astype(np.uint16) * 200 + 1000
RGB = np.dstack([GRAY, GRAY, 255 - GRAY])  # blue is inverted, so a BGR swap shows
WEIGHTS = [(1 / 3, 1 / 3, 1 / 3), (0.299, 0.587, 0.114), (0.2126, 0.7152, 0.0722)]
EXPECTED: dict[str, Facts] = {}


def facts(a: Array, mask: Array = TRUE, valid: Array | None = None, axes: str = "") -> Facts:
    ok = np.ones(mask.shape, bool) if valid is None else valid
    lo, hi = float(a[ok & ~mask].max()), float(a[ok & mask].min())
    assert lo < hi
    return {
        "shape": mask.shape,
        "axes": axes or "ZYX"[-mask.ndim :],
        "threshold": [lo, hi],
        "above": int((mask & ok).sum()),
        "valid": int(ok.sum()),
        "crc32": zlib.crc32((mask & ok).astype(np.uint8).tobytes()),
    }


def colour(rgb: Array, valid: Array | None = None, slack: int = 0) -> Facts:
    """`slack` widens the range for lossy files, whose decoders differ by a level or two."""
    grays = [facts(rgb @ w, TRUE, valid) for w in WEIGHTS]
    channels = [facts(rgb[..., c], m, valid) for c, m in enumerate([TRUE, TRUE, ~TRUE])]
    lows, highs = zip(*(g["threshold"] for g in grays), strict=True)
    top = grays[0] | {"threshold": [int(min(lows)), int(max(highs)) + 1], "channels": channels}
    for f in [top, *channels]:
        f["threshold"] = [f["threshold"][0] - slack, f["threshold"][1] + slack]
    return top


def stack(a: Array, planes: int) -> Array:
    return np.stack([np.roll(a, 3 * z, axis=1) for z in range(planes)])


def expect(name: str, entry: Facts) -> Path:
    EXPECTED[name] = entry
    return Path(name)


def tiff(name: str, a: Array, entry: Facts | None = None, **options: Any) -> None:
    plain: Facts = {"photometric": "minisblack", "metadata": None}
    tifffile.imwrite(expect(name, entry or facts(a)), a, **(plain | options))


def everyday() -> None:
    gray, rgb = Image.fromarray(GRAY), Image.fromarray(RGB)
    for name in ["gray8.png", "gray8.pgm", "UPPER.PNG", "échantillon n°1 (copie).v2.png"]:
        gray.save(expect(name, facts(GRAY)))
    gray.save(expect("png_named.jpg", facts(GRAY)), "PNG")
    gray.save(expect("png_named.tif", facts(GRAY)), "PNG")
    expect("gray16.png", facts(GRAY16)).write_bytes(imagecodecs.png_encode(GRAY16))
    twelve = GRAY.astype(np.uint16) * 16
    pgm = b"P5\n96 64\n4095\n" + twelve.astype(">u2").tobytes()
    expect("maxval4095.pgm", facts(twelve)).write_bytes(pgm)
    rgb16 = RGB.astype(np.uint16) * 16
    expect("rgb16.png", colour(rgb16)).write_bytes(imagecodecs.png_encode(rgb16))
    rgb.save(expect("rgb8.png", colour(RGB)))
    rgb.save(expect("rgb8.webp", colour(RGB)), lossless=True)
    for name, a, entry in [
        ("gray_alpha.png", GRAY[..., None], facts(GRAY, valid=INSIDE)),
        ("rgba.png", RGB, colour(RGB, INSIDE)),
    ]:  # the hidden border is white: it turns into foreground if alpha is dropped
        layers = np.dstack([np.where(INSIDE[..., None], a, 255), INSIDE * 255])
        Image.fromarray(layers.astype(np.uint8)).save(expect(name, entry))
    levels = (np.arange(256) * 77 + 31) % 256  # a permutation: index -> gray level
    indexed = Image.fromarray(np.argsort(levels).astype(np.uint8)[GRAY])
    indexed.putpalette(np.repeat(levels, 3).tolist())
    for ext in ["png", "gif", "bmp", "tif"]:
        indexed.save(expect(f"palette.{ext}", facts(GRAY)), optimize=False)
    Image.fromarray(TRUE).save(expect("1bit.png", facts(TRUE)))
    Image.fromarray(TRUE).save(expect("1bit_group4.tif", facts(TRUE)), compression="group4")
    exif = Image.Exif()
    exif[0x0112] = 6  # stored on its side; viewers turn it 90 degrees clockwise
    path = expect("exif6.jpg", {})
    rgb.transpose(Image.Transpose.ROTATE_90).save(path, quality=98, subsampling=0, exif=exif)
    EXPECTED[path.name] = colour(np.rot90(np.asarray(Image.open(path)), -1), slack=2)
    path = expect("cmyk.jpg", {})
    rgb.convert("CMYK").save(path, quality=98, subsampling=0)
    EXPECTED[path.name] = colour(np.asarray(Image.open(path).convert("RGB")), slack=2)
    np.save(expect("float64.npy", facts(GRAY / 255)), GRAY / 255)


def tiffs() -> None:
    tiff("lzw.tif", GRAY16, compression="lzw", predictor=True)
    tiff("deflate.tif", GRAY16, compression="zlib")
    tiff("tiled.tif", GRAY16, tile=(48, 64))
    tiff("big_endian.tif", GRAY16, byteorder=">")
    tiff("bigtiff.tif", GRAY16, bigtiff=True)
    tiff("tiff_named.png", GRAY16)
    planar: Facts = {"photometric": "rgb", "planarconfig": "separate"}
    tiff("planar_rgb.tif", np.moveaxis(RGB, -1, 0), colour(RGB), **planar)
    white = facts(255 - GRAY, ~TRUE) | {"crc32": zlib.crc32(TRUE.tobytes())}  # what shows bright
    tiff("min_is_white.tif", 255 - GRAY, white, photometric="miniswhite")
    tiff("12bit_in_16.tif", GRAY.astype(np.uint16) * 16)
    tiff("int16.tif", GRAY.astype(np.int16) * 10 - 3000)
    tiff("int32_huge.tif", (GRAY.astype(np.int32) - 128) * 20_000_000)  # max - min overflows
    index = (GRAY / 128 - 1).astype(np.float32)  # like NDVI
    tiff("float32_nan.tif", np.where(INSIDE, index, np.nan), facts(index, valid=INSIDE))
    geo = [
        (33550, "d", 3, (10, 10, 0)),  # 10 m pixels
        (33922, "d", 6, (0, 0, 0, 500_000, 4_650_000, 0)),
        (34735, "H", 16, (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 32633)),
        (42113, "s", 0, "-9999"),
    ]
    tiff("nodata.tif", np.where(INSIDE, index, -9999), facts(index, valid=INSIDE), extratags=geo)
    for name, subifds in [("pyramid_pages.tif", None), ("pyramid_subifds.tif", 2)]:
        with tifffile.TiffWriter(expect(name, facts(GRAY16))) as out:
            out.write(GRAY16, tile=(16, 16), subifds=subifds, metadata=None)
            for step in (2, 4):
                out.write(GRAY16[::step, ::step], tile=(16, 16), subfiletype=1, metadata=None)
    for n in (3, 4, 7):
        tiff(f"stack{n}.tif", stack(GRAY16, n), facts(stack(GRAY16, n), stack(TRUE, n)))
    for n in (3, 4):
        tiff(
            f"width{n}.tif", GRAY[:, 20 : 20 + n], facts(GRAY[:, 20 : 20 + n], TRUE[:, 20 : 20 + n])
        )
    thin, thin_true = stack(GRAY, 5)[..., 20:23], stack(TRUE, 5)[..., 20:23]
    tiff("width3_stack.tif", thin, facts(thin, thin_true))
    one, true = stack(GRAY16, 5), stack(TRUE, 5)
    two = one[:, ::-1] // 50  # the second channel is upside down and far dimmer
    both = {"error": "channel", "channels": [facts(one, true), facts(two, true[:, ::-1])]}
    zcyx = np.stack([one, two], axis=1)
    meta: Facts = {"axes": "ZCYX", "unit": "um", "spacing": 2.0}
    tiff("hyperstack.tif", zcyx, both, imagej=True, resolution=(4, 2), metadata=meta)
    meta = {"axes": "CZYX", "UUID": "urn:uuid:00000000-0000-4000-8000-000000000000"}
    meta |= {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 2.0}
    tiff("channels.ome.tif", np.stack([one, two]), both, metadata=meta)
    # ImageJ saves 8-bit data with a display LUT as a palette TIFF: here the index IS the value.
    lut = np.stack([levels := np.arange(256), levels * 77 % 256, 255 - levels]).astype(np.uint16)
    tiff("imagej_lut.tif", GRAY, imagej=True, photometric=None, colormap=lut * 256, metadata={})


def medical() -> None:
    stored = GRAY.astype(np.uint16) * 4
    white = facts(1023 - stored, ~TRUE) | {"crc32": zlib.crc32(TRUE.tobytes())}  # what shows bright
    for name, a, kind, entry in [
        ("rescale.dcm", stored, "MONOCHROME2", facts(stored * 2.0 - 1024)),
        ("IM000001", stored, "MONOCHROME2", facts(stored * 2.0 - 1024)),
        ("tiff_preamble.dcm", stored, "MONOCHROME2", facts(stored * 2.0 - 1024)),
        ("monochrome1.dcm", 1023 - stored, "MONOCHROME1", white),
    ]:
        ds = pydicom.Dataset()
        ds.SOPClassUID, ds.SOPInstanceUID = pydicom.uid.CTImageStorage, "2.25.1"
        ds.Modality, ds.PixelSpacing, ds.SliceThickness = "CT", [0.5, 0.25], 2
        ds.ImagePositionPatient, ds.ImageOrientationPatient = [-10, 20, 5], [1, 0, 0, 0, 1, 0]
        ds.set_pixel_data(a, kind, 10, generate_instance_uid=False)
        if kind == "MONOCHROME2":
            ds.RescaleSlope, ds.RescaleIntercept = 2, -1024
        ds.preamble = (b"II*\0" if "preamble" in name else b"").ljust(128, b"\0")  # looks like TIFF
        ds.save_as(expect(name, entry), enforce_file_format=True)
    xyz = stack(GRAY, 5).T.astype(np.int16)
    affine = np.array([[-0.25, 0, 0, 10], [0, 0.4, -1.2, -20], [0, 0.3, 1.6, 5], [0, 0, 0, 1]])
    volume: Any = nibabel.Nifti1Image(xyz, affine)
    volume.header.set_slope_inter(0.5, -200)
    entry = facts(xyz * 0.5 - 200, stack(TRUE, 5).T, axes="XYZ")
    volume.to_filename(expect("scaled.nii.gz", entry))


def broken() -> None:
    for name in ["gray8.png", "exif6.jpg", "lzw.tif", "stack7.tif", "hyperstack.tif",
                 "rescale.dcm", "scaled.nii.gz"]:  # fmt: skip
        data = Path(name).read_bytes()
        expect(f"truncated_{name}", {"error": "truncated"}).write_bytes(data[: len(data) * 6 // 10])
    expect("empty.png", {"error": "empty"}).write_bytes(b"")


def tables() -> None:
    def table(name: str, rows: list[str], lo: float, hi: float) -> None:
        entry = {"shape": None, "threshold": [lo, hi], "above": int(TRUE.sum()), "valid": TRUE.size}
        expect(name, entry).write_bytes("".join(row + "\n" for row in rows).encode())

    counts = np.bincount(GRAY.ravel(), minlength=256)
    lo, hi = facts(GRAY)["threshold"]
    table("imagej_8bit.csv", ["value,count", *(f"{v},{n}" for v, n in enumerate(counts))], lo, hi)
    table("imagej_copy.txt", [f"{v}\t{n}" for v, n in enumerate(counts)], lo, hi)
    table("counts.txt", [str(n) for n in counts], lo, hi)
    rows = [f"{v / 255:.4f};{n}\r".replace(".", ",") for v, n in enumerate(counts)]
    excel = ["\ufeffvalue;count\r", *rows]  # as Excel writes it: BOM and CRLF
    table("decimal_comma.csv", excel, round(lo / 255, 4), round(hi / 255, 4))
    counts, edges = np.histogram(GRAY16, 256)  # 256 bins from min to max
    rows = [f"{i},{edges[i]:.3f},{n}" for i, n in enumerate(counts)]
    lo, hi = facts(GRAY16)["threshold"]  # a table knows values only to within one bin
    table("imagej_16bit.csv", ["index,bin start,count", *rows], lo - (edges[1] - edges[0]), hi)


def make(folder: Path) -> dict[str, Facts]:
    with contextlib.chdir(folder):
        for write in (everyday, tiffs, medical, broken, tables):
            write()
    return EXPECTED
