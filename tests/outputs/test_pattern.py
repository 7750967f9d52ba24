"""Columns from the names of files."""

import random
from pathlib import Path

import pytest
from outputs.lab import DIALECTS, files, picture, resave, rows, save

from thframe import RecipeError
from thframe.batch.pattern import NamePattern


@pytest.mark.parametrize(
    ("pattern", "name", "values"),
    [
        ("{well}_s{site}", "IXMtest_A02_s1_w1051DAA7C-7042.tif", ["A02", "1"]),
        ("{well}_s{site}", "A02_s12.nii.gz", ["A02", "12"]),
        ("{well}_s{site}", "A02_s1/image.tif", []),
        ("{drug}_{dose}", "taxol-B_0.5uM.png", ["taxol-B", "0.5uM"]),
        ("{drug}-{dose}", "taxol_B-1.png", ["taxol_B", "1"]),
        ("{drug} {dose}", "day2 taxol 1.png", ["day2", "taxol"]),
        ("{drug}_{dose}.tif", "a_0.5.tif", ["a", "0.5"]),
        ("r{row}c{column:d}", "r01c02f03-ch1.tif", ["01", "02"]),
        ("_{row}{column:d}_", "x_AB01_s1.tif", ["AB", "01"]),
        ("{plate}_*_s{site}", "P1_a_b_s3.tif", ["P1", "3"]),
        ("{plate}/{well}_", "day/P 1/B7_s1.tif", ["P 1", "B7"]),
        ("({größe})+", "a(12)+.tif", ["12"]),
        ("#{scene}", "a.czi#3", ["3"]),
    ],
)
def test_what_a_pattern_takes(pattern, name, values):
    assert [*NamePattern(pattern).values(Path(name)).values()] == values


def test_any_parts_that_fill_a_pattern_come_back():
    draw = random.Random(0)
    for _ in range(300):
        joint, count = draw.choice("_- "), draw.randint(2, 5)
        parts = {
            f"f{n}": "".join(draw.choices("aZ09é.+(", k=draw.randint(1, 6))) for n in range(count)
        }
        pattern = joint.join(f"{{{name}}}" for name in parts)
        assert NamePattern(pattern).values(Path(pattern.format(**parts) + ".tif")) == parts


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("well", "names no column"),
        ("{well", "is not a field"),
        ("{}_x", "is not a field"),
        ("{a:3f}", "is not a field"),
        ("{a}{b}", "nothing parts"),
        ("{a}_{A}", "already is a column"),
        ("{well}_{Channel}", "call this one Channel_id"),
        ("{well}-{site}", "fits no input"),
    ],
)
def test_a_bad_pattern_is_refused_before_any_work(cli, pattern, cause):
    save("A1_s1.png", picture(0))
    assert cause in cli(f"run A1_s1.png --pattern {pattern}", status=2).told
    assert not Path("out").exists()


def test_an_empty_pattern_is_refused():
    with pytest.raises(RecipeError, match="names no column"):
        NamePattern("")


def test_columns_stay_and_change_without_computing_again(cli, opened):
    for n, name in enumerate(["A1_s1", "=B2_s2", "overview"]):
        save(f"a/{name}.png", picture(n))
    assert "does not fit 1 of" in cli("run a --pattern {well}_s{site}").told
    expected = [("'=B2", "2"), ("A1", "1"), ("", "")]
    opened.clear()
    cli("run a")
    assert [(row["well"], row["site"]) for row in rows()] == expected
    cli("run a --pattern _s{field}")
    assert [row["field"] for row in rows()] == ["2", "1", ""] and "well" not in rows()[0]
    assert not opened and not files("*kept*")


@pytest.mark.parametrize("dialect", [None, *DIALECTS])
def test_columns_and_totals_outlive_the_journal(cli, dialect):
    save("A1_s1.png", picture(0)), save("b.png", picture(1))
    cli("run A1_s1.png --pattern {Well}_s{site} --count --pixel-size 0.5um")
    before = rows()[0]
    Path("out/thframe.jsonl").unlink()
    if dialect is not None:
        resave("out/results.csv", **dialect)
    cli("run b.png")
    assert rows()[0] | {"notes": ""} == before and before["Well"] == "A1"


@pytest.mark.parametrize(
    ("typed", "kept"),
    [("0,125", "0.125"), ("12,5", "12.5"), ("328,699", "328,699"), ("1,234.5", "1,234.5")],
)
def test_a_total_that_a_spreadsheet_saved_is_not_guessed_at(cli, typed, kept):
    save("a.png", picture(0)), save("b.png", picture(1))
    area = cli("run a.png").records[0]["area"]
    Path("out/thframe.jsonl").unlink()
    table = Path("out/results.csv")
    table.write_text(table.read_text().replace(f",{area},\n", f',"{typed}",\n'))
    cli("run b.png")
    assert rows()[0]["area"] == kept
