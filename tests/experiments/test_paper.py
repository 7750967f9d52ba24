"""The paper's statistics are SciPy's, and its files compile as they are."""

import csv
import itertools
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from experiments.test_channels import painted
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import thframe
from thframe.experiment import load_experiment, run_experiment
from thframe.experiment.paper.plots import cliques, convergence
from thframe.experiment.report.curves import like_problems, mean_curves
from thframe.experiment.report.escaping import escape
from thframe.experiment.report.latex import Page, Table, typeset
from thframe.experiment.report.quantised import original_and_quantised
from thframe.experiment.report.summary import summary_as_latex
from thframe.experiment.runs.record import RunRecord
from thframe.experiment.statistics import critical_difference, rank_sum
from thframe.workers.scoring import Example

AWKWARD = r'α-Ωé ñ "q" 50% $x_1^2$ & \input{x} [a] ~<b>|#` µm² Ж漢 --'
RIVALS = {"few": 2, "many": 40, AWKWARD: 12}
SEEDS = 7
SMALL = {"use": "pso", "budget": 9}


def swarms(sizes):
    """Searches of one batch of points each."""
    return [
        {"name": name, "selector": "search", "optimizer": {"use": "pso", "budget": size}}
        for name, size in sizes.items()
    ]


@pytest.fixture
def paper(photographs):
    return {
        "data": {"images": "colour", "per": "channel"},
        "recipes": swarms(RIVALS),
        "vary": {"selector.criterion": ["otsu", "li"], "classes": [2, 4]},
        "seeds": SEEDS,
        "metrics": ["fitness", "gap", "success", "psnr"],
        "reference": "many",
    }


def compile_(path):
    """Compile a document, and fail on what would not print whole."""
    if not shutil.which("pdflatex") and os.environ.get("CI") != "true":
        pytest.skip("pdflatex is not on PATH")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", path.name]
    done = subprocess.run(command, cwd=path.parent, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    log = path.with_suffix(".log").read_text("latin-1")
    assert not re.findall("Overfull.*|Missing character.*|Float too large.*", log)
    return log


def compile_body(body):
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    Path("main.tex").write_text(rf"{start}{body}\end{{document}}")
    return compile_(Path("main.tex"))


def test_the_statistics_are_scipys(paper):
    results = run_experiment(paper, workers=1)
    shape = 2, 3, 2, 2, SEEDS  # images, rivals, numbers of classes, criteria, seeds
    scores = np.reshape([row["fitness"] for row in results.runs], shape)
    losses = scores * [[-1], [1]]  # Li's cross entropy is minimised
    by_image = {(row["image"], row["recipe"]): row for row in results.by_image}
    verdicts = np.zeros(shape[:-1], "U4")
    for cell, index in zip(np.ndindex(shape[:-1]), itertools.count(0, SEEDS), strict=False):
        runs = results.runs[index : index + SEEDS]
        row, own = by_image[runs[0]["image"], runs[0]["recipe"]], scores[cell]
        best, worst = losses[cell].argmin(), losses[cell].argmax()
        expected = own.mean(), stats.tstd(own), own[best], own[worst]
        found = [row[f"fitness_{figure}"] for figure in ("mean", "std", "best", "worst")]
        assert found == pytest.approx(expected)
        assert (row["best_seed"], row["thresholds_red"]) == (best, runs[best]["thresholds_red"])
        if cell[1] != 1:
            pair = losses[cell[0], 1, *cell[2:]], losses[cell]
            p = stats.mannwhitneyu(*pair).pvalue
            is_ahead = stats.ranksums(*pair).statistic < 0
            verdicts[cell] = "tie" if p >= 0.05 else "win" if is_ahead else "loss"
            assert (row["fitness_p"], row["fitness_reference"]) == (p, verdicts[cell])
    assert {"win", "tie"} <= set(verdicts.flat)

    for criterion, which in (("otsu", [0]), ("li", [1]), (None, [0, 1])):
        rows = [
            r for r in results.overall if (r["metric"], r["criterion"]) == ("fitness", criterion)
        ]
        means = np.moveaxis(losses[:, :, :, which].mean(axis=-1), 1, 0).reshape(3, -1)
        assert [row["recipe"] for row in rows] == list(RIVALS)
        assert [row["rank"] for row in rows] == pytest.approx(stats.rankdata(means, axis=0).mean(1))
        test = stats.friedmanchisquare(*means)
        assert (rows[0]["friedman"], rows[0]["friedman_p"]) == pytest.approx(tuple(test))
        assert rows[0]["critical_difference"] == critical_difference(means.shape[1], 3)
        for rival in (0, 2):
            counts = [(verdicts[:, rival, :, which] == v).sum() for v in ("win", "tie", "loss")]
            assert [rows[rival][key] for key in ("wins", "ties", "losses")] == counts
        assert rows[1]["wins"] is None


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 6)), min_size=2, max_size=20))
def test_a_rank_sum_verdict_turns_with_the_pair(pairs):
    first, second = np.array(pairs, float).T
    (p, verdict), (again, turned) = rank_sum(first, second), rank_sum(second, first)
    assert p == pytest.approx(again)
    assert (verdict, turned) in [("tie", "tie"), ("win", "loss"), ("loss", "win")]
    assert (verdict == "tie") == (p >= 0.05)
    assert rank_sum(np.r_[first, np.nan], second) == (p, verdict)


def test_a_rank_sum_test_needs_two_runs_each_and_equal_runs_tie():
    assert rank_sum(np.ones(1), np.arange(9.0)) is None
    assert rank_sum(np.ones(9), np.ones(9)) == (1, "tie")


# Demšar 2006, table 5(a), and its example of four classifiers on 14 data sets.
@pytest.mark.parametrize(("recipes", "q"), [(2, 1.960), (4, 2.569), (10, 3.164)])
def test_the_critical_difference_is_nemenyis(recipes, q):
    expected = q * np.sqrt(recipes * (recipes + 1) / (6 * 14))
    assert critical_difference(14, recipes) == pytest.approx(expected, rel=3e-4)


@given(st.lists(st.integers(0, 20), min_size=2, max_size=9), st.integers(1, 12))
def test_bars_join_exactly_the_ranks_that_do_not_differ(ranks, difference):
    ranks = np.sort(ranks)
    bars = cliques(ranks, difference)
    for low, high in itertools.combinations(range(len(ranks)), 2):
        is_joined = any(first <= low and high <= last for first, last in bars)
        assert is_joined == (ranks[high] - ranks[low] < difference)
    assert len({last for _, last in bars}) == len(bars) and all(a < b for a, b in bars)


def test_a_curve_is_the_mean_gap_after_so_many_evaluations(paper):
    recipes = swarms({"short": 128, "long": 300})
    for recipe in recipes:
        recipe["optimizer"]["population"] = 4
    results = run_experiment(
        paper | {"recipes": recipes, "vary": {"classes": 5}, "reference": None}, workers=1
    )
    curves = mean_curves(results.rankings[0].records, [0, 1])
    at_128, at_300 = (row["gap_mean"] for row in results.summary)
    long = dict(zip(*curves.lines[1], strict=True))
    assert (long[128], long[300], curves.lines[0][1][-1]) == pytest.approx((at_128, at_300, at_128))


def test_the_paper_compiles_and_shows_the_best_runs(folder, paper, photographs):
    paper |= {"paper": True, "vary": {"classes": 4}, "description": AWKWARD}
    paper["data"]["name"] = AWKWARD
    results = run_experiment(paper, "out", workers=1)
    files = {path.name for path in Path("out/paper").iterdir()}
    log = compile_(Path("out/paper/paper.tex")).replace("\n", "")
    assert all(name in log for name in files if not name.endswith(".csv"))
    for kind in ("convergence.pdf", "box-plots.pdf", "critical-difference.pdf", "overall.tex"):
        assert len([name for name in files if name.endswith(kind)]) == 1
    assert b"Type3" not in next(Path("out/paper").glob("*convergence.pdf")).read_bytes()

    row = next(r for r in results.by_image if r["image"] == "coffee.png" and "many" in r["recipe"])
    (picture,) = Path("out/paper").glob("*coffee*segmented.png")
    expected = painted(photographs["coffee.png"], row).round()
    assert np.array_equal(PIL.Image.open(picture), expected)
    (original,) = Path("out/paper").glob("*coffee*original.png")
    assert np.array_equal(PIL.Image.open(original), photographs["coffee.png"])
    fitness, thresholds = (
        next(Path("out/paper").glob(f"*{kind}.tex")).read_text()
        for kind in ("fitness", "thresholds")
    )
    assert re.search(rf"many & .*{row['fitness_mean']:.3f}.*{row['fitness_best']:.3f}", fitness)
    assert f"optimum ${row['fitness_mean'] / (1 - row['gap_mean']):.3f}$" in fitness
    assert f"many & {', '.join(map(str, row['thresholds_red']))} &" in thresholds
    with Path("out/paper/overall.csv").open(encoding="utf-8") as file:
        assert [line["recipe"] for line in csv.DictReader(file)][:3] == list(RIVALS)

    # A smaller paper takes away what is no longer true, but for what was edited.
    edited = next(Path("out/paper").glob("*overall.tex"))
    edited.write_text("mine")
    run_experiment(paper | {"recipes": swarms({"many": 40}), "seeds": 1}, "out", workers=1)
    compile_(Path("out/paper/paper.tex"))
    assert not [*Path("out/paper").glob("*box-plots*"), *Path("out/paper").glob("*critical*")]
    assert [path.read_text() for path in Path("out/paper").glob("*overall*")] == ["mine"]


def test_a_paper_of_any_data_and_with_failures_compiles(folder, spec):
    (folder / "images" / "b.png").write_bytes(b"\x89PNG broken")
    spec["data"] += [{"mixtures": {"components": [{"mean": 60}, {"mean": 150}]}}]
    run_experiment(
        spec | {"paper": True, "recipes": ["otsu", "triangle"], "seeds": 1}, "out", workers=1
    )
    compile_(Path("out/paper/paper.tex"))
    assert len(list(Path("out/paper").glob("*segmented.png"))) == 5
    assert "Failed" in Path("out/paper/discs-2-classes-jaccard.tex").read_text()


@pytest.mark.parametrize(("axes", "black"), [("ZYX", None), ("ZXY", None), ("ZYX", 4000)])
def test_a_deep_stack_is_drawn_by_its_middle_plane_as_a_viewer_shows_it(axes, black):
    stack = np.zeros((3, 2, 4), np.uint16)
    stack[1] = [[1000, 1200, 3350, 3550]] * 2
    example = Example(thframe.Image(stack, axes, black=black))
    record = RunRecord(None, "ok", [500, 2000])
    drawn = original_and_quantised(thframe.load_recipe("otsu", {"classes": 3}), example, record)
    expected = np.array([[[0, 20, 235, 255]] * 2, [[10, 10, 245, 245]] * 2])
    expected = expected.swapaxes(1, 2) if axes == "ZXY" else expected
    assert np.array_equal(drawn, 255 - expected if black else expected)


def test_a_wide_image_with_a_long_name_gives_a_file_that_a_page_can_take(folder):
    np.save(f"{'x' * 240}.npy", np.arange(8002).reshape(2, -1))
    spec = {"data": {"images": "*.npy"}, "recipes": ["otsu"], "paper": True}
    run_experiment(spec, "out", workers=1)
    (picture,) = Path("out/paper").glob("*segmented.png")
    assert PIL.Image.open(picture).size == (1334, 1)


def test_a_large_summary_compiles_with_booktabs_alone(folder):
    names = [
        AWKWARD,
        "[x]",
        "*",
        "niapy(algorithm=GreyWolfOptimizer, budget=9)",
        *map(str, range(50)),
    ]
    spec = {
        "data": [{"name": f"β {n}", "images": "images/[ab].png"} for n in range(2)],
        "recipes": [{"name": name, "extends": "otsu"} for name in names],
        "metrics": ["fitness", "gap", "success", "psnr", "time", "evaluations"],
    }
    rankings = run_experiment(spec, workers=1).rankings
    Path("summary.tex").write_text(summary_as_latex(rankings * 8), "ascii")
    compile_body(r"\input{summary}")


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("αΩ ο Β", r"$\alpha$$\Omega$ $\mathrm{o}$ $\mathrm{B}$"),
        ("5 µm²", r"5 $\mu$m$^2$"),
        ("Mun\u0303oz Čech ß", r"Mu\~{n}oz \v{C}ech \ss{}"),
        ("a---b – ﬁ", "a-{}-{}-b {--} fi"),
        ("漢\t", "{[}U+6F22{]} "),
    ],
)
def test_signs_are_written_as_commands(text, latex):
    assert escape(text) == latex


def test_every_sign_compiles(folder):
    signs = map(chr, [*range(0x530), *range(0x1E00, 0x2300), 0xD800, 0xFB01, 0x1F600])
    compile_body("\n\n".join(f"x{escape(sign)}y" for sign in signs))


@given(st.lists(st.integers(1, 9), min_size=1, max_size=6), st.integers(1, 9))
def test_a_table_is_shared_out_over_pages_with_each_cell_once(heights, width):
    def row(name):
        return [name, *(f"c{name}x{column}y" for column in range(width))]

    blocks = [(f"t{b}", [row(f"{b}r{r}") for r in range(n)]) for b, n in enumerate(heights)]
    parts = list(typeset(Table("", row("h"), blocks), Page(150, 7)))
    cells = [cell for _, rows in blocks for each in rows for cell in each[1:]]
    assert sorted(re.findall(r"c\dr\dx\dy", "".join(parts))) == sorted(cells)
    assert all(part.count(r" \\") <= 1 + 7 for part in parts)


@pytest.mark.parametrize(
    ("vary", "labels"),
    [
        ({"optimizer": ["csa", "pso"], "classes": [3, 4]}, ["csa", "pso"]),
        (
            {"optimizer": ["csa", {"use": "pso", "social": 1, "inertia": 1}]},
            ["csa", "pso(social=1, inertia=1)"],
        ),
        (
            {"optimizer": ["csa", {"use": "multistart", "starts": 2, "optimizer": SMALL}]},
            ["csa", "multistart(starts=2, optimizer=pso(budget=9))"],
        ),
        ({"optimizer.population": [5, 9]}, ["optimizer.population=5", "optimizer.population=9"]),
    ],
)
def test_rivals_are_labelled_by_what_sets_them_apart(vary, labels):
    spec = {"data": {"samples": 1}, "recipes": swarms({"my search": 9}), "vary": vary}
    for group in load_experiment(spec | {"reference": labels[1]}).groups:
        assert (group.labels, group.reference) == (labels, 1)
    with pytest.raises(thframe.RecipeError, match=r"reference: 'pos' is not one of the rivals"):
        load_experiment(spec | {"reference": "pos"})


def test_a_comparison_that_lacks_the_reference_takes_its_first_recipe(paper):
    paper |= {"recipes": [*swarms(RIVALS), "mean", "triangle"], "vary": None}
    assert [group.reference for group in load_experiment(paper).groups] == [1, 0]
    with pytest.raises(thframe.RecipeError, match="'many' is not one of the rivals"):
        load_experiment(paper | {"recipes": ["otsu"]})
    with pytest.raises(thframe.RecipeError, match="'many' has variants"):
        load_experiment(paper | {"vary": {"optimizer.population": [5, 9]}})


def test_curves_share_a_chart_only_if_they_see_the_same_gray(paper):
    first, second, third = swarms(RIVALS)
    paper |= {"data": {"images": "colour"}, "vary": None, "seeds": 1}
    paper["recipes"] = [first, second, third | {"gray": "clearest"}]
    (ranking,) = run_experiment(paper, workers=1).rankings
    assert like_problems(ranking, [0, 1, 2]) == [[0, 1], [2]]


def test_a_blank_image_does_not_change_what_the_curves_are_said_to_show(paper, folder):
    PIL.Image.new("RGB", (9, 9)).save(folder / "colour/white.png")
    (ranking,) = run_experiment(paper | {"vary": None, "seeds": 1}, workers=1).rankings
    assert convergence(ranking, range(3), [0, 1, 2])[1] == "gap to the optimum"
