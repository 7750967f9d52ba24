import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import thframe
from thframe.experiment import run_experiment
from thframe.experiment.statistics import friedman, holm, pair_tests


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8), st.floats(0.001, 0.5))
def test_holm_rejects_what_the_step_down_procedure_does(p_values, level):
    rejected = 0
    for p in sorted(p_values):
        if p * (len(p_values) - rejected) > level:
            break
        rejected += 1
    assert (holm(np.array(p_values)) <= level).sum() == rejected


@given(st.lists(st.integers(-4, 4), min_size=2, max_size=7).filter(any))
def test_few_images_with_ties_give_scipys_result(gains):
    (pair,) = pair_tests(np.array([[0, gain] for gain in gains], float), 0)
    assert (pair.statistic, pair.p) == pytest.approx(tuple(stats.wilcoxon(gains)))


def test_equal_and_infinite_scores_tie():
    losses = np.array([[-np.inf] * 3, [1.0] * 3, [2.0] * 3])
    assert friedman(losses).p == 1
    assert [pair.p_holm for pair in pair_tests(losses, 0)] == [1, 1, 1]


def test_the_unit_is_the_image_and_not_the_seed(spec):
    spec["recipes"].append("kittler")
    results = run_experiment(spec | {"seeds": 10}, workers=1)
    scores = np.reshape([row["jaccard"] for row in results.runs], (6, 3, 10)).mean(axis=2)
    overall, *pairs = (row for row in results.tests if row["metric"] == "jaccard")
    assert overall["images"] == 6
    assert overall["p"] == pytest.approx(stats.friedmanchisquare(*scores.T).pvalue)
    assert pairs[0]["p"] == pytest.approx(stats.wilcoxon(scores[:, 0], scores[:, 1]).pvalue)
    assert pairs[0]["better"] == "otsu"
    ranks = stats.rankdata(-scores.round(12), axis=1).mean(axis=0)
    assert [row["jaccard_rank"] for row in results.summary] == pytest.approx(ranks)


def test_the_same_scores_in_another_order_of_seeds_tie(spec):
    scores = iter([0.1, 0.2, 0.3, 0.3, 0.2, 0.1])

    @attrs.frozen
    class Listed(thframe.Metric):
        name = "listed"

        def score(self, run):
            return next(scores)

    rivals = [spec["recipes"][1] | {"name": name} for name in "ab"]
    spec |= {"data": {"images": "images/a.png"}, "recipes": rivals, "metrics": [Listed()]}
    assert [row["listed_rank"] for row in run_experiment(spec, workers=1).summary] == [1.5, 1.5]


def test_recipes_meet_only_rivals_with_as_many_classes(spec):
    results = run_experiment(spec | {"vary": {"classes": [2, 3]}}, workers=1)
    pairs = {(row["recipe"], row["other"]) for row in results.tests}
    assert pairs == {(f"otsu classes={n}", f"search classes={n}") for n in (2, 3)}


def test_among_very_many_recipes_the_reference_is_tested_too(spec):
    cuts = [
        {"name": str(t), "selector": {"use": "fixed", "thresholds": t}} for t in range(20, 125, 5)
    ]
    spec |= {"recipes": cuts, "metrics": ["jaccard"], "seeds": 1, "reference": "60"}
    results = run_experiment(spec, workers=1)
    tested = {(row["recipe"], row["other"]): row["p"] for row in results.tests[1:]}
    assert len(tested) == 20 + 19
    assert all({"60", "120"} & set(pair) for pair in tested)
    assert tested["60", "80"] == pytest.approx(2 / 2**6)  # one is better on all six images
