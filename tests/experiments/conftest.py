import numpy as np
import PIL.Image
import pytest


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with images/ and masks/ that hold a.png to f.png."""
    monkeypatch.chdir(tmp_path)
    for kind in ("images", "masks"):
        (tmp_path / kind).mkdir()
    for seed, name in enumerate("abcdef"):
        rng = np.random.default_rng(seed)
        truth = np.hypot(*(np.indices((40, 48)) - 20)) < 9 + seed
        image = rng.normal(np.where(truth, 160, 70), 22).clip(0, 255).astype(np.uint8)
        PIL.Image.fromarray(image).save(tmp_path / "images" / f"{name}.png")
        PIL.Image.fromarray(truth).save(tmp_path / "masks" / f"{name}.png")
    return tmp_path


@pytest.fixture
def spec(folder):
    """A deterministic recipe, and a search whose budget is so small that seeds differ."""
    search = {"selector": {"use": "search", "criterion": "kapur"}, "optimizer": "pso"}
    return {
        "data": [{"name": "discs", "images": "images", "masks": "masks"}],
        "recipes": ["otsu", {"name": "search", **search}],
        "budget": 5,
        "seeds": 3,
        "metrics": ["jaccard", "psnr"],
    }


@pytest.fixture
def calls(monkeypatch):
    """The seeds of the runs that this process computes."""
    from thframe.workers.scoring import Scorer

    seeds, run = [], Scorer.run
    monkeypatch.setattr(Scorer, "run", lambda self, seed: seeds.append(seed) or run(self, seed))
    return seeds


@pytest.fixture
def photographs(folder):
    """Small colour photographs in colour/, by their names."""
    from skimage import data

    (folder / "colour").mkdir()
    pictures = {"astronaut.png": data.astronaut()[::8, ::8], "coffee.png": data.coffee()[::8, ::8]}
    for name, pixels in pictures.items():
        PIL.Image.fromarray(pixels).save(folder / "colour" / name)
    return pictures
