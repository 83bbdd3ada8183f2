"""Scripts run from Python, and faults that show only while running."""

import numpy as np
import pytest

import mmmlang as mmm


def test_a_script_a_function_and_a_method_give_the_same_model():
    data = np.array([1, 2, 2, 3, 1])
    names = mmm.run("m = chain(order=2) |> fit(data, smooth=0.5)", data=data)
    assert (
        names["m"] == mmm.fit(mmm.chain(2), data, smooth=0.5) == mmm.chain(2).fit(data, smooth=0.5)
    )


def test_a_given_name_replaces_only_its_first_assignment():
    names = mmm.run("n = 1 / 0\nbefore = n\nn = n + 1\na, b = [1, 2]", n=5, b=9)
    assert (names["before"], names["n"], names["a"], names["b"]) == (5, 6, 1, 9)


@pytest.mark.parametrize(
    ("code", "at", "said"),
    [
        ("x = 2 + 1 / 0", "1 /", "division by zero"),
        ('x = "a" + 1', '"a"', "join("),
        ("x = [1] - 1", "[1]", "for x in xs"),
        ('x = 1 < "a"', "1", "cannot use <"),
        ("x = {tempo: 1}.tmpo", "tmpo", "did you mean 'tempo'?"),
        ("x = {a: 1, a: 2}", "{", "given twice"),
        ("x = [1][0.5]", "[1]", "whole number"),
        ("x = (-8) ** 0.5", "(", "no fractional power"),
        ("a, b = [1]", "[1]", "2 names for 1 value"),
        ("for i in 3 { }", "3", "must be a list"),
        ("for i in [] { z = 1 }; (z)", "z)", "has no value"),
        ("assert 1 + 1 == 3", "1 +", "compared 2 with 3"),
        ("def f(x) = 1 // x; f(0)", "1 //", "division by zero"),
        ("use text; speller(3)", "speller", "must be a list"),
        ("x = sample(chain(), 3)", "sample", "fit it first"),
        ('x = stream(parse("[a] :{a=1}"))[0]', "stream", "such as [:16]"),
        ("x = range(10 ** 12)", "range", "past the limit"),
        ('x = join(["a" * 10 ** 6] * 100)', "join", "past the limit"),
        ("x = []; for i in range(5000) { x = [x] }; assert x == 1", "x == 1", "nesting"),
    ],
)
def test_faults_have_a_place_and_advice(code, at, said):
    with pytest.raises(mmm.MmmError) as caught:
        mmm.run(code)
    assert (caught.value.line, caught.value.column) == (1, code.index(at) + 1)
    assert said in str(caught.value)


def test_a_script_can_be_kept_from_files(tmp_path):
    (tmp_path / "a.txt").write_text("a")
    for code in ("read(path)", 'save(parse("[a] :{a=1}"), path + ".mmm")'):
        with pytest.raises(mmm.MmmError, match="without access to files"):
            mmm.run(code, files=False, path=str(tmp_path / "a.txt"))
    assert [path.name for path in tmp_path.iterdir()] == ["a.txt"]


def test_data_frames_are_tables_and_series_are_columns():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"user": [1, 1, 2], "page": ["a", None, "b"]}, index=[7, 8, 9])
    code = 'x = [group(frame, "user").page, pages[0], len(frame), parts.p == "b"]'
    names = mmm.run(code, frame=frame, pages=frame.page, parts={"p": frame.page})
    assert names["x"] == [[["a", None], ["b"]], "a", 3, [False, False, True]]
    assert [part.user for part in mmm.split(frame, 0.7)] == [[1, 1], [2]]
