"""Set aside the images that recipes are tuned on, so that no recipe is scored on them."""

from collections.abc import Collection, Sequence

from thframe.core.errors import RecipeError
from thframe.experiment.plan.items import DatasetItem, evenly_spread
from thframe.experiment.plan.spec import Dataset


def training_items(
    dataset: Dataset, items: Sequence[DatasetItem], counts: Collection[int]
) -> dict[int, list[DatasetItem]]:
    """Return the images to tune on, for each number of them that a recipe asks for."""
    if not counts:
        return {}
    name = items[0].dataset
    if not dataset.has_truth:
        raise RecipeError(f"{name!r} has no masks to tune on; give it `masks`")
    usable = [item for item in items if item.has_object()]
    chosen = {count: evenly_spread(usable, count) for count in counts}
    if len(set().union(*chosen.values())) == len(usable):
        raise RecipeError(
            f"{name!r} has {len(usable)} image(s) with an object, so tuning on "
            f"{' and '.join(map(str, sorted(counts)))} leaves none to score; "
            "add images, or lower `images` under `tune`"
        )
    return chosen
