"""The result of `compare`."""

from argparse import Namespace
from pathlib import Path

import pandas as pd

from descentlab.app.api.comparison_planning import get_focused_model
from descentlab.app.cli import compare
from descentlab.app.cli.compare_json import serialize_comparison
from descentlab.app.cli.compare_text import format_comparison
from descentlab.app.export.comparison import export_comparison, get_export_kind
from descentlab.app.export.figure_options import IMAGE_SUFFIXES
from descentlab.app.library.inputs import Features, Labels
from descentlab.app.library.keywords import KeywordParser
from descentlab.app.library.prediction import TrainingData
from descentlab.app.library.result import Result
from descentlab.core.errors import check_choice
from descentlab.core.progress import Progress
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot
from descentlab.data.experiments.experiment import Experiment

COMPARE_PARSER = KeywordParser(compare.add_arguments)


class ComparisonResult(Result):
    """Classifiers that were fitted on the same training rows, with their test scores."""

    _command, _parser, _figure_suffixes = "compare", COMPARE_PARSER, IMAGE_SUFFIXES

    def __init__(
        self,
        experiment: Experiment,
        language: str,
        snapshot: ComparisonSnapshot,
        labels: Labels | None,
    ) -> None:
        super().__init__(experiment, language)
        self._snapshot = snapshot
        self._data = TrainingData(snapshot.prepared.dataset, snapshot.state.table, labels)

    @property
    def scores(self) -> pd.DataFrame:
        """One row for each model: its test metrics, and the interval of its accuracy."""
        rows = {
            model: {
                "accuracy": metrics["accuracy"],
                **dict(zip(("interval_low", "interval_high"), metrics["interval"], strict=True)),
                **{key: each for key, each in metrics.items() if not isinstance(each, dict | list)},
            }
            for model, metrics in self.summary["models"].items()
        }
        frame = pd.DataFrame.from_dict(rows, orient="index")
        return frame.dropna(axis=1, how="all").rename_axis("model")

    @property
    def verdict(self) -> list[str]:
        """Whether any model beats the baseline, and whether one is best."""
        return list(self.summary["verdict"])

    @property
    def features(self) -> list[str]:
        """The columns that `predict` takes, in an array's order."""
        return self._data.feature_names

    @property
    def classes(self) -> Labels:
        return self._data.classes.copy()

    def predict(self, X: Features, model: str | None = None) -> Labels:
        """Return a label for each row of raw features. `model` defaults as in the command."""
        state, results = self._snapshot.state, self._snapshot.comparison.results
        model = get_focused_model(state.config, state.focused_model) if model is None else model
        with self._enter_call():
            check_choice("model", model, results)
            _scores, indices = results[model].fitted.predict(self._data.encode_rows(X), Progress())
        return self._data.classes[indices]

    def _format_text(self) -> str:
        return format_comparison(self._snapshot)

    def _serialize(self) -> dict[str, object]:
        return serialize_comparison(self._snapshot)

    def _write_file(self, path: Path, args: Namespace) -> None:
        kind = get_export_kind(path)
        assert kind is not None  # The parser accepted the suffix, and it is not a figure's.
        export_comparison(self._snapshot, kind, path, args.csv_format)
