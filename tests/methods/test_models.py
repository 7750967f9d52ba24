"""The densities, the likelihood and EM, against SciPy and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

import thframe
import thframe.testing
from thframe import Histogram
from thframe.models.gaussian import Gaussian
from thframe.models.ggd import GeneralizedGaussian
from thframe.models.mixed import Mixed
from thframe.models.positive import Gamma, Lognormal, gamma_shape
from thframe.models.skew_normal import SkewNormal
from thframe.models.student import StudentT
from thframe.objectives.likelihood import Likelihood

LEVELS = np.arange(256)
PAIRS = {
    "gaussian": (stats.norm(70, 18), stats.norm(140, 25)),
    "gamma": (stats.gamma(3, scale=14), stats.gamma(30, scale=5)),
    "lognormal": (stats.lognorm(0.45, scale=40), stats.lognorm(0.17, scale=140)),
    "student-t": (stats.t(3, 70, 10), stats.t(5, 160, 16)),
    "skew-normal": (stats.skewnorm(4, 40, 30), stats.skewnorm(-3, 190, 40)),
    "mixed": (stats.gamma(4, scale=10), stats.norm(150, 22)),
}
each_model = pytest.mark.parametrize("model", PAIRS)


def drawn(model, size=100_000):
    low, high = PAIRS[model]
    values = np.r_[low.rvs(size * 7 // 10, 0), high.rvs(size * 3 // 10, 1)]
    return values[(values >= 0) & (values < 255.5)]


def counted(model):
    return Histogram.of(drawn(model).round().astype(int))


def crossing(model):
    low, high = PAIRS[model]
    return optimize.brentq(lambda x: 0.7 * low.pdf(x) - 0.3 * high.pdf(x), low.mean(), high.mean())


def fitted(data, model, optimizer="em", objective="likelihood", **more):
    recipe = {"model": model, "objective": objective, "optimizer": optimizer}
    return thframe.threshold(data, recipe | {"selector": "intersection"} | more)


@given(st.floats(20, 200), st.floats(2, 60), st.floats(-20, 20))
def test_the_densities_are_scipys(location, scale, shape):
    for model, peer, more in [
        (Gamma(), stats.gamma(2 + abs(shape), scale=scale / 5), []),
        (Lognormal(), stats.lognorm(scale / 60, scale=location), []),
        (SkewNormal(), skewed := stats.skewnorm(shape, location, scale), [skewed.stats("s")]),
    ]:
        curve = model.curves(np.array([[[1, peer.mean(), peer.std(), *more]]]), 256)[0]
        np.testing.assert_allclose(curve[1:], peer.pdf(LEVELS[1:]), rtol=1e-6, atol=1e-6)
    curve = StudentT().curves(np.array([[[1, location, scale, 1 + abs(shape)]]]), 256)[0]
    np.testing.assert_allclose(curve, stats.t.pdf(LEVELS, 1 + abs(shape), location, scale))


def test_the_bin_at_the_origin_holds_half_as_much_and_those_under_it_nothing():
    curve = Gamma(origin=5).curves(np.array([[[1.0, 25, 20]]]), 256)[0]
    expected = np.diff(stats.expon(5, 20).cdf(np.arange(257) - 0.5))
    np.testing.assert_allclose(curve, expected, rtol=1e-3)


def test_the_shape_of_a_gamma_is_scipys_estimate():
    for shape in (0.3, 2, 50):
        values = stats.gamma(shape).rvs(200, 0)
        found = gamma_shape(np.log(values.mean()) - np.log(values).mean())
        assert found == pytest.approx(stats.gamma.fit(values, floc=0)[0], rel=1e-7)


@each_model
@pytest.mark.parametrize(
    ("objective", "optimizer"),
    [
        ("likelihood", "em"),
        ("likelihood", "dcf"),
        ("likelihood", {"use": "cmaes", "restarts": 0, "tolerance": 1e-6}),
        ("hellinger", "dcf"),
        ("l2", "dcf"),
    ],
    ids=str,
)
def test_a_model_recovers_the_crossing_of_its_own_mixture(model, objective, optimizer):
    result = fitted(counted(model), model, optimizer, objective)
    assert result.status == "ok"
    assert result.thresholds[0] + 0.5 == pytest.approx(crossing(model), abs=2)


@pytest.mark.parametrize("model", ["gamma", "lognormal"])
@pytest.mark.parametrize(("factor", "origin"), [(200, None), (1e-3, None), (1, 5000), (1, -80)])
def test_the_origin_is_in_the_units_of_the_image(model, factor, origin):
    values = drawn(model) * factor + (origin or 0)
    result = fitted(values, {"use": model, "origin": origin})
    assert (result.thresholds[0] - (origin or 0)) / factor == pytest.approx(crossing(model), abs=1)
    spreads = [component.scale / factor for component in result.fit.components]
    assert spreads == pytest.approx([peer.std() for peer in PAIRS[model]], rel=0.03)


@pytest.mark.parametrize(("shape", "offset"), [("gamma", -80), ("gaussian", 1e12)])
def test_the_default_origin_suits_negative_and_distant_values(shape, offset):
    result = fitted(drawn(shape) + offset, "gamma", "dcf")
    assert result.thresholds[0] - offset == pytest.approx(crossing(shape), abs=2)
    assert result.fit.cost < 0.02


def test_values_under_a_given_origin_are_refused():
    with pytest.raises(thframe.InputError, match="no density under its origin, 50"):
        fitted(counted("gamma"), {"use": "gamma", "origin": 50})


@each_model
def test_em_ends_where_a_descent_of_the_likelihood_does(model):
    em, descent = (fitted(counted(model), model, optimizer).fit for optimizer in ("em", "dcf"))
    assert em.cost == pytest.approx(descent.cost, abs=1e-7)
    assert em.stopped == "converged"
    assert em.evaluations < 250  # without its leaps, student-t and skew-normal take many more


@given(st.integers(0, 10**6))
@pytest.mark.parametrize("model", [Gaussian(), Gamma(), Lognormal(), StudentT(), SkewNormal()])
def test_a_step_of_em_never_lowers_the_likelihood(model, seed):
    rng = np.random.default_rng(seed)
    target = np.convolve(rng.gamma(0.2, size=217), np.hanning(40))
    target /= target.sum()
    moments = rng.uniform([0.1, 40, 15, -1.5], [1, 200, 50, 1.5], (4, 2, 4))
    before, following = model.update(model.start(*np.moveaxis(moments, -1, 0)), target)
    after = model.curves(following.clip(*model.bounds(256)), 256)
    assert (np.log(after) @ target >= np.log(before) @ target - 1e-12).all()


@pytest.mark.parametrize("classes", [2, 3])
def test_em_agrees_with_scikit_learn(classes):
    from sklearn.mixture import GaussianMixture

    rng = np.random.default_rng(0)
    modes = [(12, 9, 3000), (70, 22, 2000), (200, 12, 1000)][:classes]  # the first is cut off at 0
    pixels = np.concatenate([rng.normal(*mode) for mode in modes]).round()
    pixels = pixels[pixels >= 0]
    peer = GaussianMixture(classes, tol=1e-10, max_iter=1000, random_state=0).fit(pixels[:, None])
    expected = np.c_[peer.weights_, peer.means_, np.sqrt(peer.covariances_[:, 0])]
    fit = fitted(pixels, "gaussian", classes=classes).fit
    found = [(part.amplitude, part.mean, part.scale) for part in fit.components]
    np.testing.assert_allclose(found, expected[expected[:, 1].argsort()], rtol=1e-3)
    entropy = stats.entropy(np.bincount(pixels.astype(int)))
    assert fit.cost == pytest.approx(-peer.score(pixels[:, None]) - entropy, abs=1e-7)


def test_the_likelihood_is_poissons():
    rng = np.random.default_rng(0)
    counts, curves = rng.poisson(2, 50).astype(float), rng.uniform(0.1, 6, (3, 50))
    lost = stats.poisson.logpmf(counts, counts) - stats.poisson.logpmf(counts, curves)
    objective, expected = Likelihood(), lost.sum(axis=1) / counts.sum()
    assert objective.cost(curves, counts) == pytest.approx(expected)
    assert objective.cost_of(objective.residuals(curves, counts), counts) == pytest.approx(expected)
    assert objective.slopes(np.array([[4.0]]), np.array([4.0])) == 0.5


def test_unlike_components_keep_their_own_shapes():
    peers = stats.gennorm(4, 40, 20), stats.norm(120, 9), stats.t(3, 190, 6)
    counts = sum(weight * peer.pdf(LEVELS) for weight, peer in zip((5, 3, 2), peers, strict=True))
    model = {"use": "mixed", "of": ["ggd", "gaussian", "student-t"]}
    parts = fitted(Histogram(counts), model, "dcf", "hellinger", classes=3).fit.components
    assert [part.model.name for part in parts] == model["of"]
    found = [number for p in parts for number in (p.amplitude, p.mean, p.scale, *p.shape)]
    assert found == pytest.approx([0.5, 40, 20, 4, 0.3, 120, 9, 0.2, 190, 6, 3], rel=0.01)
    thframe.testing.check(Mixed(of=(GeneralizedGaussian(), Gaussian(), StudentT())))


def test_unlike_components_start_from_the_darkest():
    moments = np.array([[1.0, 3], [200, 50], [9, 20], [0, 0]])[:, None]
    start = Mixed(of=(Gaussian(), StudentT())).start(*moments)
    np.testing.assert_array_equal(start[0, :, :3], [[0.75, 50, 20], [0.25, 200, 9]])


@pytest.mark.parametrize("model", [*PAIRS, {"use": "mixed", "of": ["gamma", "student-t"]}], ids=str)
@pytest.mark.parametrize(
    "optimizer", ["em", "dcf", {"use": "multistart", "optimizer": "em", "starts": 3}], ids=str
)
def test_a_model_splits_recursively(model, optimizer):
    counts = sum(stats.norm.pdf(LEVELS, mean, 10) for mean in (50, 120, 210))
    result = fitted(Histogram(counts), model, optimizer, selector="recursive", classes=3)
    assert result.thresholds == pytest.approx((85, 165), abs=3)
    assert result.fit.curve == pytest.approx(counts, abs=0.2 * counts.max())


@each_model
@given(st.lists(st.tuples(st.integers(-50, 300), st.integers(1, 10**9)), min_size=3, max_size=6))
def test_spikes_give_a_threshold(model, spikes):
    values, counts = zip(*spikes, strict=True)
    result = fitted(Histogram(counts, values), model, {"use": "em", "iterations": 5})
    assert len(set(values)) == 1 or min(values) <= result.thresholds[0] < max(values)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"objective": "l2"}, "cannot minimise objective 'l2'; set `objective: likelihood`"),
        ({"model": "ggd"}, "no step for model 'ggd'"),
        ({"model": "ggd", "optimizer": {"use": "multistart", "optimizer": "em"}}, "no step"),
        ({"model": {"use": "mixed", "of": ["ggd", "gamma"]}}, "no step for model 'mixed'"),
        ({"selector": "search"}, "only fits mixtures"),
        ({"model": {"use": "mixed", "of": ["gamma"]}}, "2 to 32 models"),
        ({"model": {"use": "mixed", "of": ["mixed", "gamma"]}}, "must be one component"),
        ({"model": "mixed", "classes": 3}, "2 components cannot make 3 classes"),
    ],
)
def test_senseless_combinations_are_refused(changes, cause):
    recipe = {"model": "gamma", "objective": "likelihood", "optimizer": "em"}
    with pytest.raises(thframe.RecipeError, match=cause):
        thframe.load_recipe(recipe | {"selector": "intersection"} | changes)
