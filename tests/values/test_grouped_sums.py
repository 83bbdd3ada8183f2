import mmmlang as mmm


def test_numbers_of_the_same_groups_add_by_item_and_texts_join():
    table = mmm.table(id=[1, 1, 2], x=[3, 6, 5], y=[4, 8, 12], page=list("abc"))
    script = 'g = group(t, "id")\nfar = sqrt(g.x ** 2 + g.y ** 2)\npages = g.page + g.page'
    names = mmm.run(script, t=table)
    assert names["far"] == [[5, 10], [13]]
    assert names["pages"] == [["a", "b"], ["c"]] * 2
