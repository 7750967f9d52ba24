"""Write small files of the formats that no installed library writes, and DICOM slices."""

import struct

import numpy as np
import pydicom
from pylibCZIrw import czi


def dicom(path, pixels, photometric="MONOCHROME2", **attributes):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID, dataset.SeriesInstanceUID = pydicom.uid.CTImageStorage, "2.25.7"
    dataset.set_pixel_data(pixels, photometric, 8 * pixels.itemsize)
    dataset.update(attributes)
    dataset.save_as(path, enforce_file_format=True)
    return dataset


def compressed_dicom(path, pixels, syntax, frames, photometric="MONOCHROME2", **attributes):
    dataset = dicom(path, pixels, photometric)
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.PixelData = pydicom.encaps.encapsulate(frames)
    dataset["PixelData"].VR, dataset["PixelData"].is_undefined_length = "OB", True
    dataset.update(attributes)
    dataset.save_as(path, enforce_file_format=True)


def write_czi(path, tiles, **metadata):
    """Each tile is its pixels, then the keywords of its place."""
    with czi.create_czi(str(path), exist_ok=True) as file:
        for pixels, place in tiles:
            file.write(np.ascontiguousarray(np.atleast_3d(pixels)), **place)
        file.write_metadata(**metadata)


def write_lif(path, images, metres=0.5e-6, settings="", tags=(0, 0, 0)):
    """Each image is its name, axes and pixels."""
    elements, blocks = "", b""
    for name, axes, pixels in images:
        pixels = np.ascontiguousarray(pixels)
        sizes, strides = (dict(zip(axes, v, strict=True)) for v in (pixels.shape, pixels.strides))
        channels = "".join(
            f'<ChannelDescription DataType="0" ChannelTag="{tags[n]}" Min="0" Max="255" Unit="" '
            f'Resolution="{8 * pixels.itemsize}" NameOfMeasuredQuantity="" IsLUTInverted="0" '
            f'LUTName="{("Green", "Red", "Blue")[n]}" BytesInc="{n * strides.get("C", 0)}" '
            'BitInc="0"/>'
            for n in range(sizes.pop("C", 1))
        )
        dimensions = "".join(
            f'<DimensionDescription DimID="{"XYZT".index(axis) + 1}" NumberOfElements="{size}" '
            f'Origin="0" Length="{(size - 1) * metres * (4 if axis == "Z" else 1)}" BitInc="0" '
            f'Unit="{"s" if axis == "T" else "m"}" BytesInc="{strides[axis]}"/>'
            for axis, size in sizes.items()
        )
        elements += (
            f'<Element Name="{name}"><Data><Image><ImageDescription><Channels>{channels}</Channels>'
            f"<Dimensions>{dimensions}</Dimensions></ImageDescription>{settings}</Image></Data>"
            f'<Memory Size="{pixels.nbytes}" MemoryBlockID="{name}"/></Element>'
        )
        blocks += struct.pack("<IIBQBI", 0x70, 14 + 2 * len(name), 42, pixels.nbytes, 42, len(name))
        blocks += name.encode("utf-16-le") + pixels.tobytes()
    xml = (
        '<LMSDataContainerHeader Version="2"><Element Name="project">'
        f"<Children>{elements}</Children></Element></LMSDataContainerHeader>"
    )
    head = struct.pack("<IIBI", 0x70, 5 + 2 * len(xml), 42, len(xml))
    path.write_bytes(head + xml.encode("utf-16-le") + blocks)


def write_nd2(path, frames, names, micrometres=0.5, planned=None, **attributes):
    """The frames of a Z stack, with axes ZYXC. Three channels under one name are colour."""
    count, height, width, components = frames.shape
    image = {"uiWidth": width, "uiHeight": height, "uiWidthBytes": frames[0, 0].nbytes}
    image |= {"uiComp": components, "uiSequenceCount": count, "eCompression": 2}
    image |= dict.fromkeys(("uiBpcInMemory", "uiBpcSignificant"), 8 * frames.itemsize)
    each = {"uiCompCount": components // len(names), "uiColor": 0}
    each["pFluorescentProbe"] = {"m_ExcitationSpectrum": {"uiCount": 0}}
    planes = {f"a{n}": each | {"sDescription": name} for n, name in enumerate(names)}
    picture = {"bCalibrated": bool(micrometres), "dCalibration": micrometres or 1.0}
    picture["sPicturePlanes"] = {"uiCount": len(names), "sPlaneNew": planes}
    loop = {"uiCount": planned or count, "dZStep": 2.0, "dZLow": 0.0, "iType": 2}
    loop |= {"dZHigh": 2.0 * (loop["uiCount"] - 1), "dZHome": 0.0}
    chunks = {
        b"ImageAttributesLV!": _variant("SLxImageAttributes", image | attributes),
        b"ImageMetadataSeqLV|0!": _variant("SLxPictureMetadata", picture),
        b"ImageMetadataLV!": _variant("SLxExperiment", {"eType": 4, "uLoopPars": loop}),
    } | {b"ImageDataSeq|%d!" % n: bytes(8) + frame.tobytes() for n, frame in enumerate(frames)}
    data, index = _chunk(b"ND2 FILE SIGNATURE CHUNK NAME01!", b"Ver3.0".ljust(64, b"\0")), b""
    for name, content in chunks.items():
        index += name + struct.pack("<QQ", len(data), len(content))
        data += _chunk(name.ljust(4072, b"\0"), content)
    index += b"ND2 CHUNK MAP SIGNATURE 0000001!" + struct.pack("<Q", len(data))
    path.write_bytes(data + _chunk(b"ND2 FILEMAP SIGNATURE NAME 0001!", index))


def _chunk(name, content):
    return struct.pack("<IIQ", 0x0ABECEDA, len(name), len(content)) + name + content


def _variant(name, value):
    kind = {bool: 1, int: 3, float: 6, str: 8, dict: 11}[type(value)]
    head = bytes([kind, len(name) + 1]) + f"{name}\0".encode("utf-16-le")
    if isinstance(value, dict):
        items = b"".join(_variant(*item) for item in value.items())
        sizes = struct.pack("<IQ", len(value), len(head) + 12 + len(items))
        return head + sizes + items + bytes(8 * len(value))
    if isinstance(value, str):
        return head + f"{value}\0".encode("utf-16-le")
    return head + struct.pack({1: "<?", 3: "<I", 6: "<d"}[kind], value)
