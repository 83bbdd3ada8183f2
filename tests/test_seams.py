"""Features that meet: each answer is the one that the plainest form of the same data gives."""

import unicodedata

import pandas as pd
import pyarrow as pa
import pytest

import mmmlang as mmm
from mmmlang.formats.tables import exact
from mmmlang.values.columnar import arrow

JOURNEYS = [["ad", "mail", "buy"], ["ad", "quit"], ["mail", "quit"], ["ad", "buy"]]
LOG = {"user": [1, 1, 1, 2, 2, 3, 3], "page": list("abaaabb"), "kind": list("xxxyyxx")}
PAGES = [list("aba"), list("aa"), list("bb")]


@pytest.mark.parametrize(
    "labels",
    [
        mmm.group(LOG, "user").kind,
        pd.DataFrame(LOG).groupby("user")["kind"],
        pa.array(list("xyx")),
        pd.DataFrame({"kind": list("xyx")}),
        mmm.table(kind=list("xyx")),
        [["x"], ["y"], ["x"]],
    ],
)
def test_labels_come_in_any_container(labels):
    blank = mmm.classify(mmm.chain())
    model = blank.fit(PAGES, labels=list("xyx"))
    assert model.evaluate(PAGES, labels).confusion.tolist() == [[2, 0], [0, 1]]


def test_a_column_of_groups_labels_each_group():
    blank, groups = mmm.classify(mmm.chain()), mmm.group(LOG, "user")
    assert str(blank.fit(groups.page, labels=groups.kind)) == str(blank.fit(PAGES, labels="xyx"))


def test_a_label_cannot_change_within_its_sequence():
    with pytest.raises(mmm.MmmError, match="changes within sequence 1"):
        mmm.classify(mmm.chain()).fit(PAGES, labels=mmm.group(LOG, "user").page)


def test_decomposed_labels_match_the_names_of_folders(tmp_path):
    labels = [unicodedata.normalize("NFD", "café"), "tea"]
    model = mmm.classify(mmm.chain()).fit(PAGES[:2], labels=labels)
    for label, pages in zip(labels, PAGES, strict=False):
        mmm.write([pages], tmp_path / label / "one.txt")
    assert model.evaluate(mmm.read(tmp_path)).accuracy == 1
    assert model.fit(mmm.read(tmp_path)).labels == labels


def test_an_arrow_array_is_a_list_of_values():
    assert mmm.from_matrix([[1, 1], [1, 0]], pa.array(["a", "b"])).symbols == ["a", "b"]


@pytest.mark.parametrize("order", [0, 1, 2])
def test_an_update_finds_new_final_symbols(order):
    more = [["ad", "lost"], ["ad", "mail", "lost"]]
    updated = mmm.chain(order=order).fit(JOURNEYS).update(more)
    whole = mmm.chain(order=order).fit(JOURNEYS + more)
    assert updated.final == whole.final == ["buy", "lost", "quit"]
    assert updated.reach("buy").probability == pytest.approx(whole.reach("buy").probability)


def test_an_update_takes_columns_by_name_and_keeps_them():
    first, more = {"a": [1, 2, 1], "b": [2, 1, 2]}, {"b": [2, 7, 2], "a": [1, 3, 1]}
    updated = mmm.chain().fit(mmm.steps(first)).update(mmm.steps(more))
    assert str(updated) == str(
        mmm.chain().fit(mmm.steps([first, {key: more[key] for key in first}]))
    )


def test_an_update_keeps_the_unknown_symbol():
    model = mmm.chain().fit("abcab", unknown="?", smooth=1).update("abd")
    assert model.score("az") == model.score("a?")


def test_a_history_counts_as_the_first_steps_of_a_blend():
    a, b = mmm.parse("[a b] :{a=1}"), mmm.parse("[a b] :{b=1}")
    morph = mmm.blend(a, b, [0, 0, 1, 0, 1])
    for taken in range(7):
        history, rest = list("aababbbbbb"[:taken]), list("aababbbbbb"[taken : taken + 3])
        assert morph.next(history)[rest[0]] == 1
        assert list(morph.sample(3, after=history)) == rest
        assert list(morph.sample(3, after=history, pin={0: ["a", "b"]})) == rest
        assert next(iter(morph.stream(after=history))) == rest[0]


def test_parts_may_be_columns_of_groups():
    groups = mmm.group(LOG, "user")
    model = mmm.factorial().fit({"page": groups.page, "kind": groups.kind}, seed=1)
    assert str(model) == str(mmm.factorial().fit(groups, seed=1))


@pytest.mark.parametrize("names", [list(range(1, 13)), [f"p{i}" for i in range(12)]])
@pytest.mark.parametrize("states", [["school", "work"], [1, 2]])
def test_the_names_of_rows_are_not_steps(names, states):
    people = mmm.table(id=names, y1=states * 6, y2=states[::-1] * 6)
    with pytest.raises(mmm.MmmError, match="'id' is different in every row") as caught:
        mmm.sequences(people)
    without, kept = "sequences(t[columns(t)[1:]])", "sequences([row for row in t])"
    assert without in caught.value.hint
    assert kept in caught.value.hint
    found = mmm.run(f"a = {without}\nb = {kept}", t=people)
    assert (found["a"][0], found["b"][0]) == (states, [names[0], *states])


def test_a_models_transitions_carry_their_labels():
    model = mmm.chain().fit("aabab")
    assert dict(mmm.from_matrix(model.transitions).next("a")) == pytest.approx(
        dict(model.next("a"))
    )


def test_dates_merge_by_time_however_they_are_spelled():
    days, rain = {"day": [None, "13/2/2024", "1/3/2024"]}, {"day": ["2024-03-01"], "mm": [5]}
    assert list(mmm.merge(days, rain, "day").mm) == [None, None, 5]
    alike = {"day": ["1/3/2024"], "mm": [5]}
    assert list(mmm.merge({"day": ["1/3/2024", "2/3/2024"]}, alike, "day").mm) == [5, None]


def test_numbers_that_spell_dates_are_days_apart():
    log = {"day": [20240131, 20240201, 20240210], "page": [1, 2, 3]}
    assert list(mmm.group(log, time="day", gap="2d").page) == [[1, 2], [3]]


def test_the_mean_of_groups_names_both_readings():
    with pytest.raises(mmm.MmmError) as caught:
        mmm.mean(mmm.group({"user": [1, 1, 2], "x": [1, 2, 6]}, "user").x)
    assert "mean(flatten(x))" in caught.value.hint


def test_tiny_tables_are_parsed_once_until_they_change(tmp_path, monkeypatch):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text("step,page\n1,home\n2,cart\n")
    parsed, parse = [], exact.csv_columns
    monkeypatch.setattr(exact, "csv_columns", lambda *given: parsed.append(1) or parse(*given))
    pages = mmm.read(tmp_path).page
    assert mmm.chain().fit(pages).symbols == ["cart", "home"]
    assert len(parsed) == 2
    (tmp_path / "a.csv").write_text("step,page\n1,home\n2,basket\n")
    assert mmm.chain().fit(pages).symbols == ["basket", "cart", "home"]


def test_the_texts_of_a_csv_file_are_hashed_once(tmp_path, monkeypatch):
    users = [None if row % 7 == 0 else f"u{row % 3000}" for row in range(6000)]
    mmm.write({"row": range(6000), "user": users}, tmp_path / "log.csv")
    monkeypatch.delattr(arrow, "_encoded")
    assert mmm.read(tmp_path / "log.csv").user.tolist() == users


def answer(expression):
    return mmm.run(f"found = {expression}", g=mmm.group(LOG | {"x": range(7)}, "user"))["found"]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("[any(g.x > 9), any(g.x > 5), all(g.x > 0), all(g.x >= 0)]", [False, True, False, True]),
        ("all(not g.x > 9)", True),
        ('[count(g.page, "a"), count(g.page, ["a", "a"])]', [4, 1]),
        ('["a" in g.page, "z" in g.page, ["a", "a"] in g.page]', [True, False, True]),
        ("sum(g[[any(own) for own in g.x > 3]].user)", 5),
        ('sum(table(day=[none, "13/2/2024", "1/3/2024"]).day in ["2024-03-01", "soon"])', 1),
    ],
)
def test_questions_look_at_every_row(expression, expected):
    assert answer(expression) == expected


@pytest.mark.parametrize("expression", ["g[g.x > 3]", "1\nif g.x > 9 { print(1) }"])
def test_a_condition_on_groups_is_not_one_answer(expression):
    with pytest.raises(mmm.MmmError, match="for each row"):
        answer(expression)


def test_measurements_are_not_names_of_rows():
    wide = {"first": [row / 7 for row in range(12)], "second": [0.5, None] * 6}
    assert mmm.sequences(wide)[:2] == [[0, 0.5], [1 / 7]]
