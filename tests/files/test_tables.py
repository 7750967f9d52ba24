import pytest

import thframe
from thframe.io.reading import read

EXPECTED = thframe.Histogram([4, 1200, 7], [0.5, 1.5, 2.5])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "value,count\r\n0.5,4\r\n1.5,1200\r\n2.5,7",
        "Histogramme de l'été 2024;\n;\nvalue;count\n0,5;4\n;\n1,5;1.200\n2,5;7\n;\nTotal;1.211\n",
        'sep=,\n"count","value"\n"4","0.5"\n"1,200","1.5"\n"7","2.5"\n',
        "# from a script\n5.0e-01 4.0e+00\n1.5e+00   1.2e+03\n2.5e+00 7.0e+00\n",
        "\t0,5\t4\t\n\t1,5\t1 200\t\n\t2,5\t7\t\n",
        ",value,count\n0,0.5,4\n1,1.5,1200\n2,2.5,7\n",
        "value,note,count\n0.5,dark,4\n1.5,,1200\n2.5,bright,7\n",
        "index,bin start,count\n,(DN),(px)\n0,0.5,4\n1,1.5,1200\n2,2.5,7\n",
        "0.5, 4\r1.5, 1200\r2.5, 7\r",
    ],
)
def test_saved_as_people_save_it(tmp_path, text, encoding):
    (tmp_path / "h.csv").write_bytes(text.encode(encoding))
    assert read(tmp_path / "h.csv") == EXPECTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0;4\n1;1.200\n2;7\n", "line 2: '1.200' is ambiguous"),
        ("0,4\n1,n/a\n2,7\n", "line 2: 'n/a' is not a number"),
        ("0,#REF!\n1,5\n2,7\n", "line 1: '#REF!' is not a number"),
        ("0,4\n1,5\n2,\n", "line 3 has more or fewer cells"),
        ("0,4\n1,5\n1,5\n", "line 3 repeats the value 1"),
        ("value,red,green,blue\n0,1,2,3\n1,4,5,6\n", "4 columns"),
        ("value,count\n3,\n5,\n", "its only column is 'value'"),
        ("0,\n1,\n2,\n3,\n", "counts are missing"),
        ("value,count\n0,5,4\n1,5,9\n", "line 2 has more cells than the header"),
        ("index,bin start\n0,9\n1,12\n", "no counts"),
        ("some notes\n", "not an image or a histogram"),
    ],
)
def test_a_doubtful_table_names_the_cause(tmp_path, text, cause):
    (tmp_path / "h.csv").write_text(text)
    with pytest.raises(thframe.InputError, match=cause):
        read(tmp_path / "h.csv")


def test_a_total_that_is_named_in_a_third_column_is_no_bin(tmp_path):
    (path := tmp_path / "a.csv").write_text("index,value,count\n0,1,12\n1,3,30\nTotal,4,42\n")
    assert thframe.read(path).counts.tolist() == [12, 30]
