"""A faulty plugin is reported by its package's name, and everything else keeps working."""

import json
import textwrap

import attrs
import numpy as np
import pytest

import thframe
from thframe.registry import Registry

HEADER = "import sys, attrs, thframe\n"
GOOD = """
@attrs.frozen
class Mine(thframe.Optimizer):
    name = "NAME"
    tries: int = thframe.option(99, "How many.")
    def minimize(self, problem, rng):
        problem.cost(problem.random(self.tries, rng))

@thframe.hookimpl
def thframe_optimizers():
    return [Mine]
"""
# What is changed in the good plugin, to what, and the message that follows.
FAULTS = {
    "syntax": ("return [Mine]", "return [Mine", "failed to load: SyntaxError"),
    "raise": ("@attrs.frozen", "import absent_module\n@attrs.frozen", "'absent_module'"),
    "exit": ("@attrs.frozen", "sys.exit(3)\n@attrs.frozen", "failed to load: SystemExit: 3"),
    "hook-exit": ("return [Mine]", "sys.exit(3)", "failed in thframe_optimizers: SystemExit"),
    "hook-name": ("_optimizers", "_optimisers", "did you mean 'thframe_optimizers'?"),
    "hook-mark": ("@thframe.hookimpl", "", "lacks @thframe.hookimpl on thframe_optimizers"),
    "hook-argument": ("_optimizers()", "_optimizers(self)", "thframe_optimizers"),
    "hook-none": ("return [Mine]", "[Mine]", "it returned nothing"),
    "hook-absent": ("@thframe.hookimpl\ndef thframe_", "def ", "has no hook"),
    "hook-kind": ("_optimizers", "_models", "Mine is not a subclass of thframe.Model"),
    "instance": ("[Mine]", "[Mine()]", "give the class Mine, not an instance"),
    "taken": ("NAME", "csa", "name 'csa' is already in use by thframe;"),
    "twin": ("NAME", "good", "name 'good' is already in use by a-good;"),
    "nameless": ('name = "NAME"', "", "Mine needs a class attribute"),
    "name-field": ("name =", "name: str =", "without an annotation"),
    "name-spaced": ("NAME", "my search", "is named 'my search'"),
    "unfrozen": ("@attrs.frozen", "", "Mine has options, so it needs @attrs.frozen"),
    "untyped": ("tries: int", "tries", "must annotate its option, as in `tries: int"),
    "unresolved": ("tries: int", "tries: 'Absent'", "annotation that cannot be resolved"),
    "method": ("minimize", "minimise", "Mine must define minimize"),
}


def add_package(site, package, code):
    module = package.replace("-", "_")
    (site / f"{module}.py").write_text(HEADER + code.replace("NAME", package.removeprefix("a-")))
    record = site / f"{module}-1.0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text(f"[thframe]\nplugin = {module}\n")


@pytest.fixture
def plugins(site):
    add_package(site, "a-good", 'print("a greeting")' + GOOD)
    for name, (old, new, _) in FAULTS.items():
        add_package(site, f"bad-{name}", GOOD.replace(old, new))


@pytest.mark.usefixtures("plugins")
def test_list_names_each_culprit_and_keeps_the_rest(python):
    outcome = python("-m", "thframe", "list", "optimizers")
    rows = [line.split()[:2] for line in outcome.stdout.splitlines()]
    assert ["good", "a-good"] in rows and ["csa", "thframe"] in rows
    assert "bad-" not in outcome.stdout
    for name, (_, _, message) in FAULTS.items():
        (line,) = [line for line in outcome.stderr.splitlines() if f"plugin bad-{name} " in line]
        assert message in line


@pytest.mark.usefixtures("plugins")
def test_the_schema_stays_json_and_holds_the_good_plugin(python):
    schema = json.loads(python("-m", "thframe", "schema").stdout)
    assert '"tries"' in json.dumps(schema["definitions"]["optimizer"])


@pytest.mark.usefixtures("plugins")
def test_jobs_run_and_built_in_recipes_import_no_plugin(python):
    script = """
        import sys, thframe
        histogram = thframe.Histogram([5, 9, 0, 0, 0, 7, 4])
        print(thframe.threshold(histogram, "otsu").thresholds, "a_good" in sys.modules)
        recipe = {"selector": {"use": "search", "criterion": "otsu"}, "optimizer": "good"}
        print(thframe.threshold(histogram, recipe).thresholds)
    """
    assert python("-c", textwrap.dedent(script)).stdout == "(3,) False\n(3,)\n"


def test_a_recipe_that_wants_a_broken_plugin_says_why_it_is_missing(python, site, tmp_path):
    add_package(site, "broken", "import absent_module" + GOOD)
    (tmp_path / "mine.yaml").write_text("extends: thcsa\noptimizer: broken\n")
    message = python("-m", "thframe", "check", "mine.yaml", status=2).stderr.splitlines()[0]
    assert message.startswith("mine.yaml:2: optimizer: unknown optimizer 'broken'")
    assert "plugin broken failed to load" in message


def define():
    @attrs.frozen
    class Middle(thframe.Selector):
        name = "middle"
        share: float = thframe.option(0.5, "Where in the range.", minimum=0, maximum=1)

        def select(self, task):
            return [np.interp(self.share, [0, 1], task.histogram.values[[0, -1]])]

    return Middle


def test_a_notebook_cell_can_be_run_twice_but_cannot_take_a_name():
    registry = Registry()
    registry.register(define())
    again = registry.register(define())
    assert registry.find(thframe.Selector, "middle") is again
    with pytest.raises(thframe.PluginError, match="'exact' is already in use by thframe"):
        registry.register(type("Thief", (again,), {"name": "exact"}))


def test_a_class_or_an_instance_needs_no_registering():
    cls, ramp = define(), np.arange(101).reshape(1, -1)
    assert thframe.threshold(ramp, {"selector": cls}).thresholds == (50,)
    assert thframe.threshold(ramp, {"selector": cls(share=0.25)}).thresholds == (25,)
    changed = thframe.load_recipe({"selector": cls()}, {"selector.share": 0.75})
    assert thframe.threshold(ramp, changed).thresholds == (75,)


def test_an_instance_is_checked_like_a_class():
    with pytest.raises(thframe.PluginError, match="Nameless needs a class attribute"):
        thframe.load_recipe({"selector": type("Nameless", (thframe.Selector,), {})()})


def test_a_validator_may_read_other_options():
    @attrs.frozen
    class Window(define()):
        limit: float = attrs.field(default=1.0, kw_only=True)

        @limit.validator
        def _above_share(self, _, value):
            if value < self.share:
                raise ValueError("limit must not be below share")

    assert thframe.load_recipe({"selector": {"use": Window, "limit": 0.7}}).selector.limit == 0.7
    with pytest.raises(thframe.RecipeError, match="selector: limit must not be below share"):
        thframe.load_recipe({"selector": {"use": Window, "limit": 0.1}})
