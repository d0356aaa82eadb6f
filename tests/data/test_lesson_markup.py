from pathlib import Path

import pytest

from descentlab import resources
from descentlab.app.lessons.tab_schemas import TAB_SCHEMAS
from descentlab.app.messages import lessons as _messages  # noqa: F401
from descentlab.app.messages.formatter import format_message
from descentlab.data.lessons.formulas import Formula, typeset_formula
from descentlab.data.lessons.loader import InvalidLessonError, load_lesson
from descentlab.data.lessons.markup import list_formulas, render_html


def load_steps(directory, *steps, version=2):
    path = directory / "mine.lesson"
    tables = "".join(f"[[step]]\n{step}\n" for step in steps)
    path.write_text(f'version = {version}\ntitle = "T"\n{tables}', encoding="utf-8")
    return load_lesson(path, TAB_SCHEMAS).steps


def test_released_format_1_lesson_has_plain_text_and_step_table():
    lesson = load_lesson(Path(__file__).parent / "fixtures" / "version-1.lesson", TAB_SCHEMAS)
    assert len(lesson.steps) == 4
    for step in lesson.steps:
        assert step.state.view.shows_step_table
        assert not any(text.is_markdown for text in step.collect_texts().values())


def test_format_1_does_not_parse_formulas(tmp_path):
    (step,) = load_steps(tmp_path, r"text = '*a* $\frac{$'", version=1)
    assert step.text.get_translation("en") == r"*a* $\frac{$" and not step.text.is_markdown


def test_builtin_lessons_are_format_2_with_valid_formulas():
    paths = (resources.DIRECTORY / "lessons").glob("*.lesson")
    assert {load_lesson(path, TAB_SCHEMAS).version for path in paths} == {2}


@pytest.mark.parametrize(
    "markdown",
    ["<img src=a>", "![a](b)", "[a](b)", "<https://a.example>", "[a]: b\n[a]", "# a", "`a`"],
)
def test_other_markdown_syntax_stays_text(markdown):
    assert render_html(markdown, str).count("<") == len(["<p>", "</p>"])


def test_prices_and_escaped_dollars_are_not_formulas():
    assert list_formulas(r"From $5 to $6.") == list_formulas(r"\$a\$") == []
    assert list_formulas("$a$ and $$b$$") == [Formula("a"), Formula("b", is_display=True)]


@pytest.mark.parametrize(
    "source",
    [
        r"0 < \eta \le 2/\lambda_{\max}",
        r"\frac{\partial L}{\partial w_j} = -\sum_{i=1}^{n} (y_i - \hat{y}_i)\,x_{ij}",
        r"w \gets w - \eta \frac{\hat{m}}{\sqrt{\hat{v}} + \epsilon}",
        r"-\frac{1}{n}\sum_i \left[ y_i \log\left(\frac{1}{1+e^{-f_i}}\right) \right]",
        r"\|\mathbf{w}\|^2 \cdot \nabla f \approx 5\% \text{ al año} \neq \infty",
    ],
)
def test_textbook_formulas_are_typeset(source):
    assert "<path" in typeset_formula(Formula(source)).svg


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"'$\frac{1}$'", "not valid LaTeX"),
        (r"'${a$'", "not valid LaTeX"),
        (r"'$a}{$'", "not valid LaTeX"),
        (r"'$x^$'", "not valid LaTeX"),
        (r"'$\text{<mspace/>}$'", "not valid LaTeX"),
        (r"'$\farc{1}{2}$'", r"uses \farc"),
        (r"'$\newcommand{\a}{\a\a}\a$'", r"uses \newcommand"),
        (r"'$\hspace{999999em}$'", r"uses \hspace"),
        (r"'$\href{a}{b}$'", r"uses \href"),
        ("'$a = 5%$'", "uses %"),
        (r'"$\frac{1}{2}$"', "single quotes"),
        (r'"$\theta$"', "single quotes"),
        (r'"$\nabla f$"', "single quotes"),
        pytest.param(f"'${'x' * 301}$'", "too long", id="long"),
        pytest.param("'$" + r"\left(" * 20 + "x" + r"\right)" * 20 + "$'", "nested", id="deep"),
        pytest.param("'$" + r"\quad " * 45 + "x$'", "too long", id="wide"),
    ],
)
def test_bad_formula_error_names_step_and_cause(tmp_path, text, expected):
    with pytest.raises(InvalidLessonError) as caught:
        load_steps(tmp_path, 'text = "x"', f'text = "x"\nhint.es = {text}')
    message = format_message(caught.value)
    assert "“step[2].hint”" in message and expected in message


def test_total_formula_cost_is_limited(tmp_path):
    formula = "$" + r"\sqrt{" * 4 + "x" + "}" * 4 + "$ "
    with pytest.raises(InvalidLessonError) as caught:
        load_steps(tmp_path, *[f"text = '{formula * 50}'"] * 20)
    assert "too many formulas" in format_message(caught.value)
