"""What classifiers and gesture recognisers share: labels, and reports on them."""
