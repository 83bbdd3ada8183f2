"""The stages of a pipeline. Each file here is found by listing the folder."""
