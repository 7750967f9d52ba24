"""A module for each family of formats, imported only when such a file is met.

Each has `open_file(path)` and, if masks are written in it, `write(path, canvas)`.
"""

import json
import re
import zlib
from pathlib import Path

from thframe.core.errors import InputError

HEAD_BYTES = 4096

_SIGNATURES = {
    "dicom": rb".{128}DICM|[\x02\x08]\0[\0-\x20]\0([A-Z]{2}|.\0\0\0)",  # may begin like a TIFF
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "npy": rb"\x93NUMPY",
    "nifti": rb".{344}n\+1\0|.{4}n\+2\0",
    "pictures": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|BM.{12}[\x0c-\x7c]\0\0\0|RIFF.{4}WEBP"
    rb"|P[1-6f]\s+[#\d]|\0\0\0\x0cjP  |\xff\x4f\xff\x51|.{4}ftypavi[fs]",
}


def format_of(head: bytes) -> str:
    """Return the name of the module that reads a file that starts with these bytes."""
    if not head:
        raise InputError("the file is empty; copy or export it again")
    for name, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return name
    if head.startswith(b"\x1f\x8b"):
        inside = zlib.decompressobj(wbits=31).decompress(head, 348)
        if len(inside) < 348 or re.match(_SIGNATURES["nifti"], inside, re.DOTALL):
            return "nifti"
    if head.startswith((b"\x1f\x8b", b"PK\x03\x04")):
        raise InputError("this is an archive or a workbook; unpack it, or save the sheet as CSV")
    if not re.search(r"[\0-\x08\x0e-\x19]", as_text(head)):
        return "tables"
    raise InputError(
        "the format is not one that thframe reads; export it as TIFF, PNG, JPEG, BMP, GIF, WebP, "
        "PGM, DICOM, NIfTI, Zarr or .npy, or a histogram as CSV"
    )


def as_text(data: bytes) -> str:
    return data.decode(json.detect_encoding(data), errors="replace")


def is_zarr(folder: Path) -> bool:
    return any((folder / name).is_file() for name in ("zarr.json", ".zarray", ".zgroup"))
