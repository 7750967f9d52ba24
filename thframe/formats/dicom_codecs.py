"""Decode DICOM's pixel data. This module is a pydicom decoding plugin, built on imagecodecs."""

from typing import Any

from thframe.core.arrays import Array
from thframe.core.errors import InputError
from thframe.formats import claimed_size


def decode(dataset: Any, shape: tuple[int, int, int], pydicom: Any) -> Array:
    """Return the stored values, with colour as RGB."""
    uids, syntax = pydicom.uid, dataset.file_meta.TransferSyntaxUID
    jpegs = uids.JPEGTransferSyntaxes + uids.JPEGLSTransferSyntaxes + uids.JPEG2000TransferSyntaxes
    if syntax in jpegs:
        decoder = pydicom.pixels.decoders.base.Decoder(syntax)  # so that pydicom's own stay as is
        decoder.add_plugin("imagecodecs", (__name__, "decode_frame"))
    elif syntax in uids.UncompressedTransferSyntaxes or syntax == uids.RLELossless:
        decoder = pydicom.pixels.get_decoder(syntax)
    else:
        raise InputError(f"its compression, {syntax.name}, has no decoder; export it uncompressed")
    if syntax == uids.RLELossless:
        claimed_size.check_holds(shape, len(dataset.PixelData), claimed_size.RUN_LENGTH)
    options = pydicom.pixels.as_pixel_options(dataset, allow_excess_frames=False)
    return decoder.as_array(dataset, **options)[0]


def is_available(syntax: str) -> bool:
    return True


def decode_frame(data: bytes, runner: Any) -> bytes:
    import imagecodecs
    from pydicom import uid

    claimed_size.check_picture(data)
    if runner.transfer_syntax in uid.JPEGLSTransferSyntaxes:
        pixels = imagecodecs.jpegls_decode(data)
    elif runner.transfer_syntax in uid.JPEG2000TransferSyntaxes:
        pixels = imagecodecs.jpeg2k_decode(data)
        if runner.photometric_interpretation in ("YBR_ICT", "YBR_RCT"):  # the codec undoes these
            runner.set_option("photometric_interpretation", "RGB")
    else:  # without a change of colour space, which the data set names and pydicom applies
        space = "RGB" if runner.samples_per_pixel == 3 else None
        pixels = imagecodecs.jpeg8_decode(data, colorspace=space, outcolorspace=space)
    if pixels.shape[:2] != (runner.rows, runner.columns):
        raise claimed_size.inflated((runner.rows, runner.columns))
    runner.set_option("planar_configuration", 0)
    return pixels.astype(runner.pixel_dtype).tobytes()
