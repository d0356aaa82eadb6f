"""The part of an exported program that compares its versions and results with the app's."""

from descentlab.app.export.text import CodeCell, format_literal
from descentlab.app.export.versions import NUMERIC_PACKAGES, collect_versions, format_versions
from descentlab.app.messages.i18n import _
from descentlab.core.evaluation.results import Comparison

_VERSION_CHECK = """
exported_versions = {versions}
for package, exported in exported_versions.items():
    if version(package) != exported:
        print({message}.format(package, version(package), exported))
"""
# Rounding can reorder rows whose scores nearly tie, so the AUC has the wider tolerance.
_RESULT_CHECK = """
expected_results = {{
{results}
}}


def check_results(results):
    differing = [
        name
        for name, expected in expected_results.items()
        if not np.allclose(results[name], expected, rtol=0, atol=[1e-6, 5e-4], equal_nan=True)
    ]
    for name in differing:
        print({difference}.format(name, *expected_results[name]))
    if not differing:
        print({agreement})
"""


def generate_expectations(comparison: Comparison) -> list[CodeCell]:
    """Return cells that report other versions at once, and define `check_results`."""
    versions = collect_versions()
    other_version = _("This is {package} {version}, and Descent Lab used {exported}.")
    difference = _("{model} differs from Descent Lab's accuracy of {accuracy} and AUC of {auc}.")
    results = (
        f"    {model!r}: {format_literal([round(result.accuracy, 6), round(result.auc, 6)])},"
        for model, result in comparison.results.items()
    )
    version_check = _VERSION_CHECK.format(
        versions={name: versions[name] for name in NUMERIC_PACKAGES},
        message=format_literal(other_version.format(package="{0}", version="{1}", exported="{2}")),
    )
    result_check = _RESULT_CHECK.format(
        results="\n".join(results),
        difference=format_literal(difference.format(model="{0}", accuracy="{1}", auc="{2}")),
        agreement=format_literal(_("Every result equals Descent Lab's.")),
    )
    return [
        CodeCell(
            _("Computed with {versions}. Other versions may give other results.").format(
                versions=format_versions(versions)
            ),
            version_check,
        ),
        CodeCell(_("The accuracy and the AUC that each model had in the app."), result_check),
    ]
