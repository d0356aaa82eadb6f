"""The Classifiers tab."""
