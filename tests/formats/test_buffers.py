"""Text encoded in parts, against the text itself."""

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

import mmmlang as mmm
from mmmlang.formats.tables import cells
from mmmlang.formats.tables.buffers import dictionary_encoded_in_parts

CHUNKS = st.lists(st.lists(st.text("abcdé", max_size=3), max_size=20), min_size=1, max_size=4)


@given(CHUNKS.filter(any), st.integers(0, 3))
def test_each_text_is_kept_and_listed_once(chunks, skipped):
    whole = [pa.array(["x"] * skipped + chunk, pa.string())[skipped:] for chunk in chunks]
    distinct, codes = dictionary_encoded_in_parts(pa.chunked_array(whole))
    texts = [text for chunk in chunks for text in chunk]
    assert sorted(distinct.to_pylist()) == sorted(set(texts))
    assert [distinct[int(code)].as_py() for code in codes] == texts


def test_a_very_long_file_reads_as_a_short_one(tmp_path, monkeypatch):
    rows = (f"{'' if n % 97 == 5 else f'u{n * n % 701}'},p{n % 7}" for n in range(3_000))
    (path := tmp_path / "log.csv").write_text("\n".join(["user,page", *rows]))

    def answers():
        log = mmm.read(path)
        model = mmm.chain(1).fit(log.user)
        return log.user.tolist(), list(mmm.unique(log.user)), str(model)

    short = answers()
    monkeypatch.setattr(cells, "_VERY_LONG", 100)
    assert answers() == short
