import shutil

import pytest

from thframe import RecipeError, load_recipe
from thframe.experiment import load_experiment, shipped_experiments

DATA = "data:\n  - images: images\n"


def load(folder, text, **options):
    (folder / "e.yaml").write_text(text)
    return load_experiment("e.yaml", **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DATA + "recipes:\n  - otsu\n  - otso", "e.yaml:5: .*did you mean 'otsu'"),
        (DATA + "recipes:\n  - selector: exatc", "e.yaml:4: .*did you mean 'exact'"),
        (DATA + "recipes: [otsu, otsu]", "e.yaml:3: .*two recipes are called 'otsu'"),
        (DATA + "recipes: [3]", "e.yaml:3: recipes.0: must be"),
        (DATA + "recipes: []", "e.yaml:3: recipes: must list at least one"),
        (DATA + "recipes: otsu\nseed: 3", "e.yaml:4: .*did you mean 'seeds'"),
        (DATA + "recipes: otsu\nseeds: [1, 1]", "e.yaml:4: seeds: must be different"),
        (DATA + "recipes: otsu\nseeds: 4000000", "e.yaml:4: 24,000,000 runs are over the limit"),
        (DATA + "recipes: otsu\nmetrics: [jacard]", "e.yaml:4: .*did you mean 'jaccard'"),
        (DATA + "recipes: otsu\nmetrics: [dice]", "e.yaml:4: metric 'dice' needs masks"),
        (DATA + "recipes: otsu\nvary:\n  optimizer: [csa]", "e.yaml:5: .*none of the recipes"),
        (DATA + "recipes: thcsa\nvary:\n  optimizer: [cs]", "e.yaml:5: .*did you mean 'csa'"),
        (DATA + "recipes: thcsa\nvary:\n  optimizer.populaton: [5]", "e.yaml:5: .*population'"),
        (DATA + "recipes: thcsa\nvary:\n  optimizer.population: [1]", "e.yaml:5: .*at least 2"),
        (DATA + "recipes: otsu\nvary:\n  classes: []", "e.yaml:5: .*one value or more"),
        (DATA + "    masks: masks/{stem}.tif\nrecipes: otsu", "a.png has no mask .* nor do 5 more"),
        (DATA + "    masks: masks/{id}.png\nrecipes: otsu", "e.yaml:2: .*unknown field"),
        (DATA + "    samples: 2\nrecipes: otsu", "e.yaml:3: .*exactly one of"),
        (DATA + "  - images: images\nrecipes: otsu", "e.yaml:3: .*two data sets"),
        ("data:\n  - images: imgs/*.png\nrecipes: otsu", "e.yaml:2: .*no file matches"),
        (
            "data: {mixtures: {components: [{mean: 9}, {mean: 10, weight: 9}]}}\nrecipes: otsu",
            "do not cross",
        ),
    ],
)
def test_a_mistake_names_its_line_and_its_cure(folder, text, message):
    with pytest.raises(RecipeError, match=message):
        load(folder, text)


def test_vary_reaches_only_the_recipes_that_have_the_key(folder):
    plan = load(
        folder,
        DATA + "recipes: [otsu, thcsa]\nbudget: 99\n"
        "vary: {optimizer.population: [10, 20], optimizer: [csa, dcf]}",
    )
    assert [variant.name for variant in plan.variants] == [
        "otsu",
        "thcsa optimizer=csa optimizer.population=10",
        "thcsa optimizer=csa optimizer.population=20",
        "thcsa optimizer=dcf",
    ]
    changes = {"optimizer.population": 20, "optimizer.budget": 99}
    assert plan.variants[2].recipe == load_recipe("thcsa", changes)
    assert plan.variants[3].recipe.optimizer.budget == 99


def test_an_option_can_be_varied_nested_or_from_a_setting(folder):
    text = DATA + "recipes: thcsa\nvary:\n  optimizer: {population: [10, 20]}"
    for changes, sizes in (((), [10, 20]), (["vary.optimizer.population=[7]"], [7])):
        variants = load(folder, text, changes=changes).variants
        assert [variant.recipe.optimizer.population for variant in variants] == sizes


@pytest.mark.parametrize(
    "masks", ["masks", "masks/", "masks/*.png", "masks/{name}", r"masks\{stem}.png"]
)
def test_masks_are_paired_by_name_however_they_are_given(folder, masks):
    plan = load(folder, DATA + f"    masks: {masks}\nrecipes: otsu")
    assert [item.mask for item in plan.items] == sorted((folder / "masks").iterdir())


def test_masks_and_stray_files_beside_the_images_are_not_images(folder):
    for mask in (folder / "masks").iterdir():
        mask.rename(folder / "images" / f"{mask.stem}-truth.png")
    for stray in (".DS_Store", "._a.png", "Thumbs.db", "README.md"):
        (folder / "images" / stray).write_bytes(b"stray")
    plan = load(folder, DATA + "    masks: images/{stem}-truth.png\nrecipes: otsu")
    assert [item.name for item in plan.items] == [f"{name}.png" for name in "abcdef"]


def test_a_mixed_folder_gives_the_kind_that_is_asked_for(folder):
    (folder / "images" / "h.csv").write_text("value,count\n0,5\n1,2\n2,7\n")
    for key, count in (("images", 6), ("histograms", 1)):
        assert len(load(folder, f"data: {{{key}: images}}\nrecipes: otsu").items) == count


def test_paths_start_from_the_file_even_if_its_folder_looks_like_a_pattern(folder):
    shutil.copytree(folder / "images", folder / "set [1]" / "x")
    (folder / "set [1]" / "mine.yaml").write_text("extends: li")
    (folder / "set [1]" / "e.yaml").write_text("data: {images: x/*.png}\nrecipes: mine.yaml")
    plan = load_experiment("set [1]/e.yaml")
    assert (len(plan.items), plan.variants[0].name) == (6, "mine")


def test_recipes_and_paths_can_be_python_objects(folder):
    plan = load_experiment({"data": {"images": folder / "images"}, "recipes": [load_recipe("li")]})
    assert plan.variants[0].recipe == load_recipe("li")


@pytest.mark.parametrize("name", shipped_experiments())
def test_a_shipped_experiment_needs_no_files_and_takes_the_users(folder, name):
    assert not any(item.files for item in load_experiment(name).items)
    if name != "thcsa-table-2":
        assert len(load_experiment(name, images="images", masks="masks").items) == 6


def test_the_users_images_keep_the_experiments_foreground_unless_told(folder):
    own = {"images": "images", "masks": "masks"}
    assert load_experiment("thcsa-table-4", **own).items[0].foreground == "dark"
    assert (
        load_experiment("thcsa-table-4", **own, foreground="bright").items[0].foreground == "bright"
    )
