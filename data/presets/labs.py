"""The figures and the checks of the two labs, on versicolor against virginica."""

from functools import partial

from descentlab.core.dataset import Task
from descentlab.core.i18n import N_
from descentlab.data.experiments.descent_state import load_iris_source
from descentlab.data.presets.preset import ApgarFile, Preset, PublishedValue, Quantity, list_weights

_OPTIMUM = "0", "-0.23668772937038676", "0.962142471313353"
_LOSS, _ACCURACY = N_("loss"), N_("accuracy")
_create_preset = partial(Preset, course=N_("The two labs"), data=load_iris_source)
_ALL_EPOCHS = {"rate": 0.005, "epochs": 500}


def _create_loss(text: str) -> PublishedValue:
    return PublishedValue(_LOSS, text, Quantity.LOSS)


LAB_PRESETS = (
    _create_preset(
        key="lab-line",
        title=N_("A line picked by hand"),
        description=N_("The weights (0, 0.6, 1), before any step."),
        settings={"start": (0.0, 0.6, 1.0), "epoch": 0},
        published=(PublishedValue(_ACCURACY, "0.88", Quantity.ACCURACY), _create_loss("50.7")),
    ),
    _create_preset(
        key="lab-row",
        title=N_("The loss of one row"),
        description=N_("The first row at the weights (1, 5, 2), and pinned at (1, 5, 3)."),
        settings={"start": (1.0, 5.0, 2.0), "epoch": 0, "step_table": True},
        pinned=({"start": (1.0, 5.0, 3.0)},),
        published=(
            PublishedValue("x₁", "0.99068792", Quantity.FIRST_INPUT, 1),
            PublishedValue("x₂", "-0.65303909", Quantity.FIRST_INPUT, 2),
            PublishedValue("f", "4.647361438018154", Quantity.FIRST_OUTPUT),
            PublishedValue("E", "15.946345605807238", Quantity.FIRST_LOSS),
            PublishedValue("f", "3.9943223502437437", Quantity.FIRST_OUTPUT, run_index=1),
            PublishedValue("E", "12.471627869072096", Quantity.FIRST_LOSS, run_index=1),
        ),
    ),
    _create_preset(
        key="lab-surface",
        title=N_("The loss surface"),
        description=N_("The loss over w₁ and w₂ from −5 to 5, with w₀ fixed at 1."),
        settings={
            **{"start": (1.0, 5.0, 2.0), "epoch": 0, "bounds": (-5.0, 5.0, -5.0, 5.0)},
            **{"hold": "fixed", "held": (1.0,)},
        },
        published=(
            PublishedValue(N_("lowest at w₁"), "-0.237", Quantity.SLICE_MINIMUM, 0),
            PublishedValue(N_("lowest at w₂"), "0.962", Quantity.SLICE_MINIMUM, 1),
            PublishedValue("λ₁", "43.37974609", Quantity.EIGENVALUE, 0),
            PublishedValue("λ₂", "100", Quantity.EIGENVALUE, 1),
            PublishedValue("λ₃", "156.62025391", Quantity.EIGENVALUE, 2),
        ),
        thumbnail="contours",
    ),
    _create_preset(
        key="lab-first-step",
        title=N_("The first step"),
        description=N_("One batch step from zero, at the rate 0.001."),
        settings={"epochs": 1},
        published=(
            *list_weights("0", "0.03080797808438006", "0.08281292779747941", tolerance=1e-14),
            _create_loss("42.72769829167753"),
        ),
    ),
    _create_preset(
        key="lab-batch",
        title=N_("Batch descent"),
        description=N_("50 epochs at the rate 0.001, as when the app opens."),
        settings={},
        published=(
            *list_weights("0", "-0.1714914008617147", "0.896801008966315", tolerance=1e-14),
            _create_loss("13.991817474317997"),
        ),
        thumbnail="contours",
    ),
    _create_preset(
        key="lab-batch-and-sgd",
        title=N_("Batch beside SGD"),
        description=N_(
            "Both loss curves for 500 epochs at the rate 0.005. Batch ends at the optimum."
        ),
        settings={**_ALL_EPOCHS, "both_modes": True, "log_loss": True},
        published=(
            *list_weights(*_OPTIMUM, tolerance=1e-14),
            _create_loss("13.807017685761714"),
            PublishedValue(_ACCURACY, "0.95", Quantity.ACCURACY),
        ),
        thumbnail="curve",
    ),
    _create_preset(
        key="lab-sgd",
        title=N_("SGD's jitter"),
        description=N_("From (0, −1, 2), SGD ends within 0.02 of the optimum in each weight."),
        settings={**_ALL_EPOCHS, "mode": "sgd", "start": (0.0, -1.0, 2.0)},
        published=list_weights("0.000", "-0.237", "0.962", tolerance=0.02),
        thumbnail="contours",
    ),
    _create_preset(
        key="lab-diverging",
        title=N_("Just past the stable rate"),
        description=N_("At the rate 0.013 the loss falls at first, and then grows."),
        settings={"rate": 0.013},
        published=(
            _create_loss("726.0654994136708"),
            PublishedValue("2/λmax", "0.012769740503517512", Quantity.STABLE_RATE_LIMIT),
        ),
        thumbnail="curve",
    ),
    _create_preset(
        key="lab-overflow",
        title=N_("Overflow"),
        description=N_("At the rate 0.02 the loss overflows within 500 epochs."),
        settings={"rate": 0.02, "epochs": 500, "log_loss": True},
        published=(_create_loss("inf"),),
        thumbnail="curve",
    ),
    _create_preset(
        key="lab-logistic",
        title=N_("Logistic regression"),
        description=N_("The second lab's cross-entropy, descended to its optimum."),
        settings={"loss": "logistic", "rate": 0.2, "epochs": 500, "inset": "sigmoid"},
        published=(
            *list_weights("0.71309292", "-1.2935769", "6.63554475"),
            _create_loss("13.69953093"),
            PublishedValue(_ACCURACY, "0.93", Quantity.ACCURACY),
        ),
    ),
    _create_preset(
        key="lab-apgar",
        title=N_("The Apgar score"),
        description=N_(
            "Logistic regression on the lab's rows and eight features. The Classifiers tab has the"
            " lab's split and its other models."
        ),
        data=ApgarFile("FHR-Apgar.csv", ("…", "Apgar 1", "…"), Task.BINARY),
        settings={"loss": "logistic", "reduction": "mean", "rate": 1.0, "epochs": 100},
        published=(PublishedValue(N_("rows"), "223", Quantity.ROW_COUNT),),
    ),
)
