"""Run each table in `evaluation_cases` through `compare --json`, against `expected.json`."""

import json
from pathlib import Path

import pytest

from descentlab.app.cli import main

CASE_DIRECTORY = Path(__file__).with_name("evaluation_cases")
CASES = json.loads((CASE_DIRECTORY / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", CASES)
def test_evaluation_case(name, capsys, tmp_path):
    case = dict(CASES[name])
    arguments = [case.pop("command"), str(CASE_DIRECTORY / name), "--json"]
    arguments += ["--models", case.pop("models"), *case.pop("options", [])]

    def run_command(*options):
        assert main([*arguments, *options]) == 0
        return json.loads(capsys.readouterr().out)

    report_path = tmp_path / "report.html"
    result = run_command(*(["--export", str(report_path)] if "report_omits" in case else []))
    models = result["models"]
    for key, expected in case.items():
        match key:
            case "rows" | "positive_class":
                assert result[key] == expected
            case "max_rows":
                assert result["rows"] <= expected
            case "features_include":
                assert set(expected) <= set(result["features"])
            case "features_exclude":
                assert set(expected).isdisjoint(result["features"])
            case "min_auc":
                assert all(models[model]["auc"] >= bound for model, bound in expected.items())
            case "winner":
                wins = (each["beats_baseline"] or each["beats_chance"] for each in models.values())
                assert any(wins) == expected
            case "mentions":
                assert expected in " ".join(result["notes"])
            case "report_omits":
                assert expected not in report_path.read_text(encoding="utf-8")
            case "same_accuracy_for":
                first, second = (run_command("--positive", label)["models"] for label in expected)
                assert all(
                    first[model]["accuracy"] == second[model]["accuracy"] for model in models
                )
            case _:
                pytest.fail(f"Unknown key {key!r} in expected.json")
