"""From the settings of `hmm(...)` and some data, to a model that is ready to be fitted."""
