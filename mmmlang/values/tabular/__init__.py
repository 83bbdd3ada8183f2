"""What is built on tables: groups, merges and labelled arrays."""
