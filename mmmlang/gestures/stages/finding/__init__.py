"""What the stages `scenes` and `search` are made of."""
