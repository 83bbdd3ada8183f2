"""Tables as other programs write them: R, taggers, Excel, Parquet and gzip."""

import datetime
import gzip

import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter

import mmmlang as mmm


@pytest.fixture
def read(tmp_path):
    def written_and_read(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return mmm.read(tmp_path / name, **options).as_dict()

    return written_and_read


@pytest.fixture
def workbook(tmp_path):
    def written(**sheets):
        options = {"default_date_format": "d/m/yy"}
        with xlsxwriter.Workbook(path := tmp_path / "a.xlsx", options) as book:
            for title, rows in sheets.items():
                sheet = book.add_worksheet(title)
                for line, row in enumerate(rows):
                    sheet.write_row(line, 1, row)
                    if "=1/0" in row:
                        sheet.write_formula(line, 1 + row.index("=1/0"), "=1/0", None, "#DIV/0!")
        return path

    return written


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('word\ttag\n"\tP\nHi\tI\n"\tP\n', ['"', "Hi", '"']),
        ('tag\tword\nP\t"\n\nI\t"Hi" there\n', ['"', '"Hi" there']),
        ('word\ttag\n"a\tb"\tP\n"c"\tI\n', ["a\tb", "c"]),
        ('tag\tword\nP\t"a\nb"\nI\t""""\n', ["a\nb", '"']),
        ("word\nOak, J\nElm, K\n", ["Oak, J", "Elm, K"]),
    ],
    ids=ascii,
)
def test_quotes_between_tabs(read, text, words):
    assert read("a.tsv", text)["word"] == words


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("page,\nhome,a\nshop,b\n", {"page": ["home", "shop"], "column2": ["a", "b"]}),
        ("page,\nhome,1\nshop,2\n", {"page": ["home", "shop"], "column2": [1, 2]}),
        ("Visits,\nuser,page\nann,home\n", {"user": ["ann"], "page": ["home"]}),
        ("x,,\na,b,c\na,d,e\n", {"x": ["a", "a"], "column2": ["b", "d"], "column3": ["c", "e"]}),
        ("Visits,\npage,n\nhome,1\n", {"page": ["home"], "n": [1]}),
        ('"n","s"\n1,"dry"\nNA,NA\n3,"NA"\n', {"n": [1, None, 3], "s": ["dry", None, "NA"]}),
        ('x,y\n"0.7%",a\n-50 %,b\nNA,c\n', {"x": [0.007, -0.5, None], "y": list("abc")}),
        ("x;y\n1,5%;5\n", {"x": [0.015], "y": [5]}),
        ('size,n\n5" nail,1\n"a ""b""",2\n', {"size": ['5" nail', 'a "b"'], "n": [1, 2]}),
        ("id\n12345678901234567890123\n1\n", {"id": [12345678901234567890123, 1]}),
    ],
    ids=ascii,
)
def test_cells(read, text, columns):
    assert read("a.csv", text) == columns


def test_a_dropped_row_may_have_several_lines(read):
    assert read("a.csv", 'x,y\na,"b\nc"\nd,e\nf,g\n', drop=[2, 5, 99]) == {"x": ["d"], "y": ["e"]}


def test_a_matrix_without_labels(tmp_path):
    (path := tmp_path / "a.csv").write_text("0.9,0.1\n0.5,0.5\n")
    model = mmm.from_matrix(mmm.read(path, header=["dry", "wet"]))
    assert model.stationary()["dry"] == pytest.approx(5 / 6)


def test_a_worksheet(workbook):
    rows = [["Visits"], [], ["day", "zip", "n"], [datetime.date(2024, 3, 1), "007", 1.234]]
    path = workbook(Visits=[*rows, [datetime.date(2024, 3, 2), 12, "=1/0"]], Empty=[])
    with pytest.raises(mmm.MmmError, match="'#DIV/0!', in column 'n' at line 5"):
        mmm.read(path)
    assert mmm.read(path, missing="#DIV/0!").as_dict() == {
        "day": ["2024-03-01", "2024-03-02"],
        "zip": ["007", "12"],
        "n": [1.234, None],
    }


def test_one_of_several_sheets_is_chosen(workbook):
    path = workbook(One=[["x"], [1]], Two=[["x"], [2]])
    with pytest.raises(mmm.MmmError, match='sheet="One" or sheet="Two"'):
        mmm.read(path)
    assert mmm.read(path, sheet="two").x == [2]


def test_parquet_keeps_its_types(tmp_path):
    columns = {"id": ["1", None], "n": [1, None], "path": [["a"], []], "at": [{"x": 1}, None]}
    pyarrow.parquet.write_table(pa.table(columns), path := tmp_path / "a.parquet", row_group_size=1)
    assert mmm.read(path).as_dict() == columns


def test_gzip(read):
    assert read("a.tsv.gz", gzip.compress(b"x\ty\n1\ta\n")) == {"x": [1], "y": ["a"]}


@pytest.mark.parametrize("name", ["a.csv.gz", "a.xlsx", "a.parquet"])
def test_a_file_that_is_cut_off(read, tmp_path, name):
    mmm.write({"x": [1, 2]}, tmp_path / name)
    whole = (tmp_path / name).read_bytes()
    for length in range(1, len(whole) - 30, 23):
        with pytest.raises(mmm.MmmError, match="cut off"):
            read(name, whole[:length])
