"""A comparison as one self-contained HTML file, ordered after the TRIPOD statement's items."""

from pathlib import Path

import jinja2

from descentlab.app import about
from descentlab.app.export.report import data_sections, model_sections, result_sections
from descentlab.app.export.report.blocks import Grid, Items, Paragraph, Section
from descentlab.app.export.versions import NUMERIC_PACKAGES, collect_versions
from descentlab.app.messages import evaluation as messages
from descentlab.app.messages import evaluation_results as result_text
from descentlab.app.messages.i18n import _, get_language
from descentlab.core.evaluation.results import Comparison
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot
from descentlab.data.files import write_user_file

_TEMPLATE = Path(__file__).with_name("comparison_report.html.jinja")


def write_report(snapshot: ComparisonSnapshot, path: Path) -> None:
    """Render `snapshot`, which must come from `redact_snapshot`."""
    template = jinja2.Template(
        _TEMPLATE.read_text(encoding="utf-8"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    comparison = snapshot.comparison
    sections = [
        data_sections.build_data_section(snapshot),
        model_sections.build_methods_section(comparison),
        result_sections.build_results_section(snapshot),
        result_sections.build_validation_section(comparison),
        model_sections.build_specification_section(snapshot),
        model_sections.build_tuning_section(snapshot),
        _build_software_section(comparison),
        _build_checklist_section(),
    ]
    html = template.render(
        language=get_language(),
        title=_("Classifiers compared on {table}").format(
            table=messages.format_name(comparison.dataset.name)
        ),
        simulated=messages.get_simulated_notice() if comparison.dataset.is_simulated else "",
        labels={"verdict": _("Verdict"), "grid": _("Table"), "figure": _("Figure")},
        answers=result_text.describe_verdict(comparison),
        cautions=result_text.list_cautions(snapshot),
        sections=[section for section in sections if section.blocks],
        footer=f"{about.NAME} {about.VERSION}. {messages.get_disclaimer()}",
    )
    with write_user_file(path) as temporary_path:
        temporary_path.write_text(html, encoding="utf-8")


def _build_software_section(comparison: Comparison) -> Section:
    versions = collect_versions((*NUMERIC_PACKAGES, "pandas", "numba"))
    note = _("Every random choice follows from the seed {seed}.")
    table = Grid(
        _("Software versions"),
        ["", _("Version")],
        list(versions.items()),
        note.format(seed=comparison.config.split.seed),
    )
    return Section(_("Software"), [table])


def _build_checklist_section() -> Section:
    introduction = _(
        "The TRIPOD statement for prediction models also asks for these items, which a table "
        "does not record. The authors must add them."
    )
    items = [
        _("The study's objective and design, its setting and its dates."),
        _("Who was eligible, and any treatment that they received."),
        _("How and when the outcome and each feature were measured, and whether blindly."),
        _("How the sample size was decided."),
        _("Every other target, seed, model and setting that was tried."),
        _("Limitations, the intended use, and funding."),
    ]
    return Section(_("Left to the authors"), [Paragraph(introduction), Items(items)])
