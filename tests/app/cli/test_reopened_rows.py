import json

from descentlab.app.cli import main
from descentlab.data.experiments.comparison_state import create_state
from descentlab.data.experiments.experiment import Experiment
from descentlab.data.experiments.experiment_file import save_experiment
from support.generated_tables import generate_visits, parse_columns


def test_a_reopened_experiment_gives_the_same_predictions_and_notes(tmp_path, capsys):
    columns = generate_visits("mother", "full_name", [5] * 60, is_shuffled=True)
    columns["a"] = ["" if row % 70 == 9 else cell for row, cell in enumerate(columns["a"])]
    table = parse_columns({"phone": range(600_000_000, 600_000_300), **columns})
    table_path, experiment_path = tmp_path / "visits.csv", tmp_path / "visits.descent"
    table_path.write_text(table.source.text, encoding="utf-8")
    save_experiment(Experiment(classifiers=create_state(table), tab="classifiers"), experiment_path)

    def run_compare(path):
        export_path = tmp_path / f"{path.suffix[1:]}-predictions.csv"
        arguments = ["--json", "--models", "logistic", "--export", str(export_path)]
        assert main(["compare", str(path), *arguments]) == 0
        result = json.loads(capsys.readouterr().out)
        return export_path.read_text(encoding="utf-8"), result["notes"], result["left_out"]

    predictions, notes, left_out = run_compare(experiment_path)
    assert (predictions, notes, left_out) == run_compare(table_path)
    assert left_out == {"phone": "identifier", "mother": "group"}
    assert any(note.startswith("5 rows with missing values are left out (“no”: ") for note in notes)
    assert columns["mother"][0] not in experiment_path.read_text(encoding="utf-8") + predictions
