"""`thframe demo`."""

import io
import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from thframe.cli import shared
from thframe.core.errors import OutputError

if TYPE_CHECKING:
    import PIL.Image

FILES = {
    "sample.png": "the image",
    "sample-truth.png": "its true mask",
    "sample-mask.png": "the mask that was found",
    "sample-plot.png": "the picture: open this one",
}
# Each PNG holds a digest of its pixels under this key, so a file that was edited is the user's.
SIGNATURE = "thframe demo"


@click.command("demo")
@shared.recipe
@shared.settings
@shared.classes
@shared.output("Where to write.", default="thframe-demo")
@shared.overwrite
def demo_command(
    recipe: str, settings: tuple[str, ...], classes: Any, output: Path, overwrite: bool
) -> None:
    """Segment a built-in sample, and draw the result."""
    import numpy as np
    import PIL.Image

    from thframe import plot
    from thframe.api import segment
    from thframe.metrics.overlap import jaccard
    from thframe.plot.style import DPI, numbers
    from thframe.recipe import load_recipe
    from thframe.sample import sample

    loaded = load_recipe(recipe, settings)
    paths = [output / name for name in FILES]
    for path in paths:
        if os.path.lexists(path) and not overwrite and not _is_ours(path):
            raise OutputError(
                f"{path} is not the demo's own, so it is kept; "
                "choose another -o, or give --overwrite"
            )

    image, truth = sample()
    segmentation = segment(image, loaded, classes=classes)
    drawn = plot.as_png(segmentation, f"Synthetic nuclei, recipe {recipe}", DPI)
    arrays = image, truth * np.uint8(255), segmentation.mask * np.uint8(255)
    pictures = [*map(PIL.Image.fromarray, arrays), PIL.Image.open(io.BytesIO(drawn))]
    for path, picture in zip(paths, pictures, strict=True):
        _save(picture, path)

    result = segmentation.result
    click.echo(f"Recipe:     {recipe}")
    click.echo(f"Thresholds: {numbers(result.thresholds) or 'none'} {result.units}".rstrip())
    if result.reason:
        click.echo(f"Status:     {result.status} ({result.reason})")
    click.echo(f"Jaccard:    {jaccard(segmentation.mask, truth):.3f} against the true mask\n")
    for path, what in zip(paths, FILES.values(), strict=True):
        click.echo(f"  {path}{' ' * (max(map(len, FILES)) - len(path.name))}  {what}")
    image_path, truth_path = (_quoted(path) for path in paths[:2])
    click.echo(
        "\nTry next:\n"
        "  thframe demo -r thcsa-fast\n"
        f"  thframe compare {image_path} --truth {truth_path} -o out\n"
        "  thframe run YOUR-IMAGE -o out --plot"
    )


def _quoted(path: Path) -> str:
    """Return a path as a command takes it."""
    text = str(path.absolute() if str(path).startswith("-") else path)
    return f'"{text}"' if os.name == "nt" else shlex.quote(text)


def _save(picture: "PIL.Image.Image", path: Path) -> None:
    from PIL.PngImagePlugin import PngInfo

    from thframe.io.atomic import whole_file

    info = PngInfo()
    info.add_text(SIGNATURE, _digest(picture))
    with whole_file(path) as partial:
        picture.save(partial, "PNG", pnginfo=info)


def _is_ours(path: Path) -> bool:
    import PIL.Image

    try:
        with PIL.Image.open(path, formats=["PNG"]) as picture:
            return SIGNATURE in picture.info and picture.info[SIGNATURE] == _digest(picture)
    except (OSError, ValueError, PIL.Image.DecompressionBombError):
        return False


def _digest(picture: "PIL.Image.Image") -> str:
    import hashlib

    return hashlib.sha256(picture.tobytes()).hexdigest()
