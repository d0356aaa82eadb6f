"""Uses a state that a reader has accepted, as the window would."""

from dataclasses import replace

from descentlab.app.api.playback import create_snapshot
from descentlab.app.api.run_comparison import ComparisonRequest, compute_comparison
from descentlab.app.messages.descent_status import describe_status
from descentlab.core.progress import Progress

_MAX_EPOCHS = 3


def train_briefly(state):
    def shorten(config):
        return replace(config, training=replace(config.training, epochs=_MAX_EPOCHS))

    state = replace(
        state.replace_run_config(shorten(state.run_config)),
        pinned_runs=tuple(map(shorten, state.pinned_runs)),
        is_rate_automatic=False,
    )
    comparison = compute_comparison(ComparisonRequest(state), Progress())
    create_snapshot(comparison, state, Progress())
    assert describe_status(comparison.current.analysis)
    return comparison
