"""thframe's generated image, as napari's sample data."""

from typing import Any

import thframe


def nuclei() -> list[tuple[Any, dict[str, str], str]]:
    return [(thframe.sample.sample()[0], {"name": "nuclei"}, "image")]
