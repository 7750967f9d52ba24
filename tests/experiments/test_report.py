import csv
import re

import pytest

from thframe.experiment import run_experiment

IMAGE = "<img src=x onerror=alert(1)>.png"
RECIPE = r"=1+1 </td><script>alert(2)</script> {{7*7}} $x_1$ 50% \input{x}"


@pytest.fixture
def output(folder, spec):
    for kind in ("images", "masks"):
        (folder / kind / "a.png").rename(folder / kind / IMAGE)
    (folder / "images" / "b.png").write_bytes(b"\x89PNG broken")
    spec["data"] += [{"name": "<b>", "mixtures": {"components": [{"mean": 60}, {"mean": 150}]}}]
    spec["recipes"].append({"name": RECIPE, "extends": "li"})
    run_experiment(spec, "out", workers=1)
    return folder / "out"


def test_names_stay_text_in_the_tables(output):
    for name in ("runs.csv", "summary.csv", "tests.csv"):
        with (output / name).open(newline="") as file:
            cells = {cell for row in csv.reader(file) for cell in row}
        assert f"'{RECIPE}" in cells and RECIPE not in cells
    latex = (output / "summary.tex").read_text()
    assert r"\{\{7{*}7\}\} \$x\_1\$ 50\% \textbackslash{}input\{x\}" in latex
    assert r"\caption{\textless{}b\textgreater{}:" in latex


def test_the_report_stands_alone_in_a_browser(output, browse):
    with browse(output / "report.html") as page:
        page.click("summary:text('By image')")
        text = page.inner_text("body")
        widths = page.eval_on_selector_all("img", "all => all.map(img => img.naturalWidth)")
        injected = page.locator("script, b, [onerror]").count()
    assert not injected
    for expected in (IMAGE, RECIPE, "Friedman", "Convergence", "Quality against time", "9 failed"):
        assert expected in text
    assert len(widths) == 4 + 3 * 4 + 3 and all(widths)


@pytest.mark.parametrize(("count", "columns"), [(15, 15), (23, 1)])
def test_charts_and_tests_show_every_recipe(folder, spec, count, columns):
    spec |= {"recipes": spec["recipes"][1:], "seeds": 1, "metrics": ["gap"]}
    spec["data"][0]["images"] = "images/[ab].png"
    run_experiment(spec | {"vary": {"optimizer.budget": range(2, 2 + count)}}, "out", workers=1)
    page = (folder / "out" / "report.html").read_text("utf-8")
    (matrix,) = re.findall(r'<table class="matrix">.*?</table>', page, re.DOTALL)
    assert matrix.count("<span>optimizer.budget=") == count == page.count("<span>search optimizer.")
    assert matrix.count('<td class="alike">') == (count - 1) * columns
    legends = re.findall(r'<figcaption class="legend">.*?</figcaption>', page, re.DOTALL)
    assert [legend.count('class="recipe"') for legend in legends] == [count, count]
