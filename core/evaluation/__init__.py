"""Comparing classifiers: splits, models, the SVM search, metrics and the verdict."""
