"""Each argument that a hint spells out, when it is given, reads the file."""

import ast
import re

import pytest

import mmmlang as mmm

VALUE = r'(?:\d+|"[^"]*"|\[[^]]*\])'
ARGUMENTS = re.compile(rf"header=\[[^]]*\], drop={VALUE}|\b[a-z]+={VALUE}")
DOWNLOAD = "Price,Close,Volume\nTicker,ACME,ACME\nDate,,\n2024-01-02,1.5,10\n2024-01-03,2.5,20\n"


def advice(path, **options):
    with pytest.raises(mmm.MmmError) as error:
        mmm.read(path, **options)
    calls = (ast.parse(f"f({each})").body[0].value for each in ARGUMENTS.findall(error.value.hint))
    return [{word.arg: ast.literal_eval(word.value) for word in call.keywords} for call in calls]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (DOWNLOAD, {}),
        ("Visits,\nUser,Page\nAnn,Home\nBob,Shop\n", {}),
        ("Exported,today,,\na,b,c,d\ne,f,g,h\ni,j,k,l\n", {}),
        ("x\n1\n2\n3\n-\n4\n?\n-\n5\n", {}),
        ("x\n1\n2\n3\n-\n4\n?\n", {"missing": "-"}),
        ("x\n1\n2\n3\n-\n4\n?\n", {"drop": 5}),
        ("x,y\n1,1\n2,2\n3,3\na,b\n", {}),
        ("x,y\n1,1\n2,2\n3,3\n-,4\n4,?\n", {}),
        ("x,y\nkg,m\n1,2\n3,4\n", {}),
        ("x,y\n(kg),(m)\n1,2\n3,4\nTotal,6\n", {"drop": 2}),
        ('x,y\n"4,1",a\n"2,1",b\n', {}),
        ("x;y\n1.5;a\n1,5;b\n2,5;c\n", {}),
        ('x\n5\n"1,200"\n"1,300"\n', {}),
        ("x,x,y\n1,2,3\n", {}),
        ("Title\n\nx,x,y\n1,2,3\n", {}),
        ("a,1,2\nb,2,3\nc,4,5\n", {}),
        ("x,y\na,1\nb,2,3\nc,3\nd\ne,4\nf,5\n", {}),
        ("x\n5%\n6%\n-\n", {}),
    ],
    ids=ascii,
)
def test_every_argument_in_a_hint_works(tmp_path, text, options):
    (path := tmp_path / "a.csv").write_text(text)
    choices = advice(path, **options)
    assert choices
    for choice in choices:
        assert len(mmm.read(path, **options | choice))


def test_a_download_with_three_lines_of_names(tmp_path):
    (path := tmp_path / "a.csv").write_text(DOWNLOAD)
    assert advice(path) == [{"drop": [2, 3]}]
    assert mmm.read(path, drop=[2, 3]).Close == [1.5, 2.5]
