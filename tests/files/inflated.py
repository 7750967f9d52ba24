"""Sound files of every format, with the size in their headers then changed."""

import gzip
import io
import json
import struct
import zlib

import imagecodecs
import nibabel
import numpy as np
import PIL.Image
import pydicom
import tifffile
import zarr
from files.containers import compressed_dicom, dicom, write_czi, write_lif, write_nd2


def patched(data, at, layout, *values):
    return data[:at] + struct.pack(layout, *values) + data[at + struct.calcsize(layout) :]


def encoded(pixels, kind, mode=None, frames=1, **options):
    picture, file = PIL.Image.fromarray(pixels).convert(mode), io.BytesIO()
    if frames > 1:
        options |= {"save_all": True, "append_images": [picture.rotate(180)]}
    picture.save(file, kind, **options)
    return file.getvalue()


def png(data, height, width):
    for kind, offset in ((b"IHDR", 4), (b"fcTL", 8)):
        if (at := data.find(kind)) > 0:
            data = patched(data, at + offset, ">II", width, height)
            end = at + 4 + int.from_bytes(data[at - 4 : at])
            data = patched(data, end, ">I", zlib.crc32(data[at:end]))
    return data


def jpeg(data, height, width):
    at = min(at for frame in b"\xc0\xc2\xc3\xf7" if (at := data.find(bytes([255, frame, 0]))) > 0)
    return patched(data, at + 5, ">HH", height, width)


def jpeg_2000(data, height, width, one_tile=False):
    at = data.index(b"\xff\x4f\xff\x51")
    data = patched(data, at + 8, ">II", width, height)
    data = patched(data, at + 24, ">II", width, height) if one_tile else data
    return patched(data, data.index(b"ihdr") + 4, ">II", height, width) if at else data


def pictures(pixels, height, width):
    yield "png", png(encoded(pixels, "PNG"), height, width)
    yield "tall.png", png(encoded(pixels, "PNG"), height, pixels.shape[1])
    yield (
        "16.png",
        png(imagecodecs.png_encode(np.dstack([pixels] * 3) * np.uint16(9)), height, width),
    )
    yield "animated.png", png(encoded(pixels, "PNG", "RGBA", 2, disposal=1), height, width)
    yield "jpg", jpeg(encoded(pixels, "JPEG", "RGB"), height, width)
    yield "progressive.jpg", jpeg(encoded(pixels, "JPEG", "RGB", progressive=True), height, width)
    gif = encoded(pixels, "GIF", transparency=int(pixels[0, 0]), disposal=2)
    yield "screen.gif", patched(gif, 6, "<HH", width, height)
    at = gif.index(b",\0\0\0\0" + struct.pack("<HH", *pixels.shape[::-1]))
    yield "frame.gif", patched(patched(gif, 6, "<HH", width, height), at + 5, "<HH", width, height)
    bmp = patched(encoded(pixels, "BMP"), 18, "<ii", width, height)
    yield "bmp", bmp
    yield "tall.bmp", patched(bmp, 18, "<ii", 1, height * width)
    yield "rle.bmp", patched(bmp, 30, "<I", 1)[:1078] + b"\xff\x07\0\0" * 2000 + b"\0\1"
    yield "pgm", b"P5 %d %d 255\n" % (width, height) + pixels.tobytes()
    yield "pbm", b"P4 1 %d\n" % (width * height) + pixels.tobytes()
    yield "pfm", b"Pf %d %d -1\n" % (width, height) + pixels.tobytes()
    yield "jp2", jpeg_2000(encoded(pixels, "JPEG2000"), height, width)
    yield "one-tile.jp2", jpeg_2000(encoded(pixels, "JPEG2000"), height, width, one_tile=True)
    y, x = min(height, 16383), min(width, 16383)  # the most that these two can say
    yield "webp", patched(encoded(pixels, "WEBP"), 26, "<HH", x, y)
    yield (
        "lossless.webp",
        patched(encoded(pixels, "WEBP", lossless=True), 21, "<I", x - 1 | y - 1 << 14),
    )
    canvas = (x - 1).to_bytes(3, "little") + (y - 1).to_bytes(3, "little")
    yield "animated.webp", patched(encoded(pixels, "WEBP", frames=2), 24, "6s", canvas)
    avif = encoded(pixels, "AVIF", speed=10)
    yield "avif", patched(avif, avif.index(b"ispe") + 8, ">II", x, y)


def tiffs(pixels, height, width):
    files = {"fax": encoded(pixels > 99, "TIFF", compression="group4", strip_size=1 << 30)}
    files["cmyk"] = encoded(pixels, "TIFF", "CMYK", compression="tiff_lzw", strip_size=1 << 30)
    layouts = {codec: {"compression": codec} for codec in ("none", "lzw", "zlib", "zstd", "jpeg")}
    for name, options in (layouts | {"tiled": {"tile": (32, 32)}}).items():
        tifffile.imwrite(file := io.BytesIO(), pixels, metadata=None, rowsperstrip=9999, **options)
        files[name] = file.getvalue()
    for name, data in files.items():
        with tifffile.TiffFile(io.BytesIO(data)) as tiff:
            for code, value in {256: width, 257: height, 278: height}.items():
                if tag := tiff.pages[0].tags.get(code):
                    data = patched(data, tag.offset + 2, "<HII", 4, 1, value)
        yield f"{name}.tif", data


def arrays(pixels, height, width):
    nifti = patched(nibabel.Nifti1Image(pixels, np.eye(4)).to_bytes(), 42, "<hh", height, width)
    yield "nii", nifti
    yield "nii.gz", gzip.compress(nifti)
    header = {"descr": "|u1", "fortran_order": False, "shape": (height, width)}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    yield "npy", file.getvalue() + pixels.tobytes()


def make(folder, pixels, height, width):
    """Write files of these pixels that claim another size, and return their paths."""
    folder.mkdir(exist_ok=True)
    for forms in (pictures, tiffs, arrays):
        for name, data in forms(pixels, height, width):
            (folder / f"a.{name}").write_bytes(data)
    size, uid = {"Rows": height, "Columns": width}, pydicom.uid
    dicom(folder / "a.dcm", pixels, **size)
    dicom(folder / "frames.dcm", pixels, NumberOfFrames=height * width // pixels.size)
    rle = dicom(folder / "rle.dcm", pixels)
    rle.compress(uid.RLELossless)
    rle.update(size)
    rle.save_as(folder / "rle.dcm")
    for name, syntax, data, inflate in [
        ("jpeg", uid.JPEGBaseline8Bit, encoded(pixels, "JPEG"), jpeg),
        ("ls", uid.JPEGLSLossless, imagecodecs.jpegls_encode(pixels), jpeg),
        ("j2k", uid.JPEG2000, encoded(pixels, "JPEG2000", no_jp2=True), jpeg_2000),
    ]:
        compressed_dicom(folder / f"{name}.dcm", pixels, syntax, [data], **size)
        frames = [inflate(data, height, width)]
        compressed_dicom(folder / f"{name}-inside.dcm", pixels, syntax, frames, **size)
    zarr.create_array(folder / "a.zarr", data=pixels, chunks=pixels.shape)
    metadata = json.loads((path := folder / "a.zarr" / "zarr.json").read_text())
    path.write_text(json.dumps(metadata | {"shape": [height, width]}))
    write_nd2(folder / "a.nd2", pixels[None, ..., None], ["a"], uiHeight=height, uiWidth=width)
    write_lif(path := folder / "a.lif", [("a", "YX", pixels)])
    old, new = (f'Elements="{n}"'.encode("utf-16-le") for n in (len(pixels), height))
    data = path.read_bytes().replace(old, new, 1)
    letters = int.from_bytes(data[9:13], "little") + (len(new) - len(old)) // 2
    path.write_bytes(patched(data, 4, "<IBI", 5 + 2 * letters, 42, letters))
    write_czi(path := folder / "a.czi", [(pixels, {})])
    data = path.read_bytes()
    for axis, old, new in zip((b"Y", b"X"), pixels.shape, (height, width), strict=True):
        data = data.replace(*(struct.pack("<4siifi", axis, 0, n, 0, n) for n in (old, new)))
    path.write_bytes(data)
    return sorted(folder.iterdir())
