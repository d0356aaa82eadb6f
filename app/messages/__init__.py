"""Translation, number formats and user-facing messages. Imports no Qt, pandas or scikit-learn."""
