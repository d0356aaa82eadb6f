"""From a dataset to objectives: the split, the encoding and the feature expansion."""
