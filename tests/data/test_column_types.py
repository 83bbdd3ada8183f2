"""A column has one type in all the files of a folder."""

import pytest

import mmmlang as mmm


@pytest.fixture
def read(tmp_path):
    def written_and_read(*columns, **options):
        for number, cells in enumerate(columns):
            (tmp_path / f"{number}.csv").write_text("x\n" + cells.replace(" ", "\n"))
        return list(map(list, mmm.read(tmp_path, **options).x))

    return written_and_read


def test_numbers_are_text_where_another_file_has_text(read):
    assert read("1 2.50", "1 rest", "007 1") == [["1", "2.50"], ["1", "rest"], ["007", "1"]]


def test_a_file_of_nothing_but_gaps(read):
    assert read("NA NA", "1 2") == [[None, None], [1, 2]]


def test_a_file_of_marks_does_not_turn_numbers_into_text(read):
    with pytest.raises(mmm.MmmError, match=r'numbers in .*0\.csv, but text(?s:.*)missing="-"'):
        read("1 2", "- -")
    assert read("1 2", "- -", missing="-") == [[1, 2], [None, None]]


def test_files_that_state_different_types_are_refused(tmp_path):
    mmm.write({"x": [1]}, tmp_path / "a.parquet")
    mmm.write({"x": ["1"]}, tmp_path / "b.parquet")
    with pytest.raises(mmm.MmmError, match=r"but text in .*b\.parquet"):
        list(mmm.read(tmp_path))
