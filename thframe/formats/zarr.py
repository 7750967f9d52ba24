"""Zarr arrays, and the finest level of OME-Zarr images."""

from pathlib import Path
from typing import Any

import numpy as np

from thframe.core.errors import InputError
from thframe.core.geometry import Geometry, short_unit
from thframe.core.raster import Raster
from thframe.core.read_errors import extra


def read(path: Path) -> Raster:
    node = extra("zarr", "zarr").open(path, mode="r")
    while not hasattr(node, "shape"):
        metadata = node.attrs.get("ome", node.attrs)
        if "multiscales" in metadata:
            return _open_multiscale(node, metadata)
        names = sorted(set(node.keys()) - {"OME"})
        if len(names) != 1:
            raise InputError(
                f"the Zarr group holds {len(names)} members ({', '.join(names[:8])}); "
                "give the path of one"
            )
        node = node[names[0]]
    dimensions = node.attrs.get("_ARRAY_DIMENSIONS") or getattr(node.metadata, "dimension_names", 0)
    nodata = node.attrs.get("_FillValue")
    return Raster.of(
        node,
        _letters(dimensions) if dimensions else None,
        geometry=Geometry(suffix=".zarr"),
        nodata=nodata if isinstance(nodata, int | float) else None,
    )


def _open_multiscale(group: Any, metadata: Any) -> Raster:
    multiscale = metadata["multiscales"][0]
    finest = multiscale["datasets"][0]
    array = group[finest["path"]]
    given = multiscale.get("axes") or "tczyx"[-array.ndim :]
    axes = [{"name": axis} if isinstance(axis, str) else axis for axis in given]
    letters = _letters(["c" if a.get("type") == "channel" else a["name"] for a in axes])
    letters = letters or "TCZYX"[-array.ndim :]
    kept = [i for i, letter in enumerate(letters) if letter != "C"]

    def transforms(holder: Any) -> list[dict[str, Any]]:
        return [
            {"type": t["type"], t["type"]: [t[t["type"]][i] for i in kept]}
            for t in holder.get("coordinateTransformations", ())
            if t["type"] in t
        ]

    own, shared = transforms(finest), transforms(multiscale)
    scales = [t["scale"] for t in own + shared if "scale" in t]
    sizes = zip(letters.replace("C", ""), np.prod(scales, axis=0), strict=True) if scales else ()
    of_mask = {
        "version": "0.4",
        "axes": [axes[i] for i in kept],
        "datasets": [{"path": "0", "coordinateTransformations": own}],
    } | ({"coordinateTransformations": shared} if shared else {})
    geometry = Geometry(
        suffix=".zarr",
        spacing={letter: float(size) for letter, size in sizes if letter in "ZYX"},
        unit=short_unit(axes[letters.index("X")].get("unit", "")),
        native={"multiscale": of_mask},
    )
    labels = [channel.get("label") for channel in metadata.get("omero", {}).get("channels", ())]
    names = tuple(labels) if all(labels) else ()
    return Raster.of(array, letters, geometry=geometry, channel_names=names)


def _letters(names: list[str | None]) -> str | None:
    """Return the axes that dimension names stand for, if they name a plane."""
    known = {"band": "C", "channel": "C", "time": "T"} | {a: a.upper() for a in "tczyx"}
    letters = "".join(known.get(str(name).lower(), "Q") for name in names)
    return letters if "X" in letters and "Y" in letters else None
