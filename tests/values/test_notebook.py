from html.parser import HTMLParser

import pandas as pd
import pytest

import mmmlang as mmm

MARKUP = '<img src="x">&amp;$5'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_users_text_stays_text():
    model = mmm.chain().fit([MARKUP, "b", MARKUP])
    assert Page(model._repr_html_()).text.strip() == str(model)
    for value in (mmm.table({MARKUP: [MARKUP]}), model.stationary()):
        page = Page(value._repr_html_())
        assert MARKUP in page.text
        assert "img" not in page.tags


def test_a_long_table_shows_its_ends():
    text = Page(mmm.table(n=range(1000, 2000))._repr_html_()).text
    assert text.startswith("n10001001")
    assert "940 more rows" in text
    assert text.endswith("1999")


def test_to_pandas():
    columns = {"user": [1, 1, 2], "page": ["a", "b", "c"]}
    pd.testing.assert_frame_equal(mmm.table(columns).to_pandas(), pd.DataFrame(columns))
    pd.testing.assert_frame_equal(mmm.group(columns, "user").to_pandas(), pd.DataFrame(columns))
    pd.testing.assert_frame_equal(mmm.Record(columns).to_pandas(), pd.DataFrame(columns))
    model = mmm.parse("[a b] :{a=3|b=1}")
    for shares in (model.next(), model.stationary()):
        assert shares.to_pandas().to_dict() == pytest.approx({"a": 0.75, "b": 0.25})
    parts = mmm.Record(left=model.next(), right={"a": 1.0}).to_pandas()
    assert parts.loc["a"].to_dict() == {"left": 0.75, "right": 1.0}
