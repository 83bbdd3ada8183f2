"""Families of single numbers, whose parameters may be shared or fixed and whose mean may move."""
