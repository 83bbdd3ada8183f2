import mmmlang as mmm


def test_numbers_of_the_same_groups_add_by_item_and_texts_join():
    table = mmm.table(id=[1, 1, 2], x=[3, 6, 5], y=[4, 8, 12], page=list("abc"))
    script = 'g = group(t, "id")\nfar = sqrt(g.x ** 2 + g.y ** 2)\npages = g.page + g.page'
    names = mmm.run(script, t=table)
    assert names["far"] == [[5, 10], [13]]
    assert names["pages"] == [["a", "b"], ["c"]] * 2


def test_a_column_of_groups_equals_one_value_by_row():
    table = mmm.table(id=[1, 1, 2], page=list("aba"))
    assert mmm.run('same = group(t, "id").page == "a"', t=table)["same"] == [[True, False], [True]]
