"""Compare pixels with a surface in one pass. NumPy would first copy them to its type."""

from thframe.core.arrays import Array, Floats, Mask
from thframe.core.jit import kernel


@kernel()
def compare(out: Mask, pixels: Array, surface: Floats, is_high: bool) -> None:
    real = surface.dtype.type
    for i in range(len(out)):
        out[i] = real(pixels[i]) > surface[i] if is_high else real(pixels[i]) <= surface[i]
