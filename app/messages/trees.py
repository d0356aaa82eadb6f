"""The texts of a drawn decision tree."""

from descentlab.app.messages.evaluation import format_class_names, format_name
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count, format_number
from descentlab.core.dataset import Dataset
from descentlab.core.evaluation.learning_results import TreeNode


def format_question(node: TreeNode, dataset: Dataset) -> tuple[str, str]:
    """Return the feature that `node` asks about, and the condition that means yes."""
    feature = dataset.features[node.feature_index]
    if node.category is not None:
        return format_name(feature.name), f"= {format_name(feature.categories[node.category])}"
    assert node.threshold is not None
    return format_name(feature.name), f"≤ {format_number(node.threshold, 12)}"


def format_node(node: TreeNode, dataset: Dataset) -> tuple[str, str]:
    """Return the two lines of `node`: its question, or its class and that class's share."""
    if node.children:
        return format_question(node, dataset)
    share = _("{count} of {total}").format(
        count=format_count(int(node.class_counts[node.predicted_class])),
        total=format_count(int(node.class_counts.sum())),
    )
    name = format_class_names(dataset)[node.predicted_class]
    return f"{name} …" if node.is_truncated else name, share


def list_rules(node: TreeNode, dataset: Dataset, depth: int = 0, answer: str = "") -> list[str]:
    """Return the tree below `node` as indented lines. `answer` is the one that leads to it."""
    first, second = format_node(node, dataset)
    text = f"{first} {second}" if node.children else f"{first} ({second})"
    lines = [f"{'  ' * depth}{answer}{text}"]
    for child, child_answer in zip(node.children, (_("yes"), _("no")), strict=False):
        lines += list_rules(child, dataset, depth + 1, f"{child_answer}: ")
    return lines


def describe_tree(is_truncated: bool) -> str:
    sentence = _(
        "Yes goes left. A leaf gives its class, and how many of its training rows have it."
    )
    return f"{sentence} {_('Deeper questions (…) are not drawn.')}" if is_truncated else sentence
