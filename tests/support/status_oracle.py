"""Random problems, and an independent implementation of training and of the status table."""

import numpy as np
from scipy import optimize, special

from descentlab.core.descent.config import TrainingConfig
from support.descent import (
    build_linear_program,
    compute_total_loss,
    get_risk_spec,
    is_separable,
    make_problem,
)

OPTIMIZER_NAMES = ("plain", "momentum", "nesterov", "adagrad", "rmsprop", "adam", "newton")


def sample_case(seed, max_feature_exponent=1):
    """Return a problem and a config. Unstandardized features reach 10^max_feature_exponent."""
    rng = np.random.default_rng(seed)

    def choose_option(*options):
        return options[rng.integers(len(options))]

    row_count = choose_option(20, 40, 60)
    values = rng.normal(size=(row_count, choose_option(2, 3)))
    scores = values @ rng.normal(size=values.shape[1])
    scores += choose_option(0, 1, 1) * rng.normal(size=row_count)
    is_positive = scores > np.quantile(scores, choose_option(0.5, 0.5, 0.8))
    scales = 10 ** rng.uniform(-1, max_feature_exponent, values.shape[1])
    standardize = choose_option(True, False)
    problem = make_problem(
        (values + choose_option(0, 2)) * scales,
        is_positive,
        standardize=standardize,
        expansion=choose_option("linear", "linear", "polynomial") if standardize else "linear",
        degree=choose_option(2, 3),
    )
    optimizer = choose_option(*OPTIMIZER_NAMES)
    is_newton = optimizer == "newton"
    losses = ("squared", "logistic", "logistic", "hinge", "perceptron")
    return problem, TrainingConfig(
        loss=choose_option(*losses[: 3 if is_newton else 5]),
        mode="batch" if is_newton else choose_option("batch", "batch", "minibatch", "sgd"),
        learning_rate=choose_option(0.5, 1.0, 1.0, 2.5)
        if is_newton
        else float(10 ** rng.uniform(-3, 1.3)),
        epochs=choose_option(5, 20, 50),
        seed=seed,
        reduction=choose_option("sum", "mean"),
        initial_weights=choose_option(
            (), (), tuple(rng.normal(scale=2, size=problem.expansion.term_count).tolist())
        ),
        optimizer=optimizer,
        schedule=choose_option("constant", "constant", "constant", "inverse", "step", "cosine"),
        penalty=choose_option("none", "none", "l2", "none" if is_newton else "l1"),
        penalty_strength=choose_option(0.01, 1.0),
    )


def compute_data_gradient(loss, inputs, targets, weights):
    margins = targets * (inputs @ weights)
    derivatives = {
        "squared": margins - 1,
        "logistic": -special.expit(-margins),
        "hinge": -1.0 * (margins < 1),
        "perceptron": -1.0 * (margins <= 0),
    }[loss]
    return (derivatives * targets) @ inputs


@np.errstate(all="ignore")
def compute_loss_history(split, config):
    spec, (row_count, parameter_count) = get_risk_spec(config), split.design_matrix.shape
    weights = np.array(config.initial_weights or np.zeros(parameter_count))
    velocity, squares, step = np.zeros(parameter_count), np.zeros(parameter_count), 0
    penalty_mask = np.arange(parameter_count) > 0
    batch_size = {"batch": row_count, "minibatch": config.batch_size, "sgd": 1}[config.mode]
    rng = np.random.default_rng(config.seed)
    history = [compute_total_loss(split, spec, weights)]
    for epoch in range(config.epochs):
        decay = {
            "constant": 1,
            "inverse": 1 / (1 + epoch / config.half_life),
            "step": 0.5 ** (epoch // config.half_life),
            "cosine": (1 + np.cos(np.pi * epoch / config.epochs)) / 2,
        }[config.schedule]
        order = np.arange(row_count) if config.mode == "batch" else rng.permutation(row_count)
        for batch in np.split(order, range(batch_size, row_count, batch_size)):
            step += 1
            inputs = split.design_matrix[batch]
            gradient = compute_data_gradient(config.loss, inputs, split.targets[batch], weights)
            penalty = penalty_mask * (spec.l1 * np.sign(weights) + spec.l2 * weights)
            if spec.is_mean:
                gradient = gradient / len(batch) + penalty
            else:
                gradient = gradient + penalty * len(batch) / row_count
            match config.optimizer:
                case "plain":
                    direction = gradient
                case "momentum":
                    direction = velocity = 0.9 * velocity + gradient
                case "nesterov":
                    velocity = 0.9 * velocity + gradient
                    direction = gradient + 0.9 * velocity
                case "adagrad":
                    squares = squares + gradient**2
                    direction = gradient / (np.sqrt(squares) + 1e-10)
                case "rmsprop":
                    squares = 0.99 * squares + 0.01 * gradient**2
                    direction = gradient / (np.sqrt(squares) + 1e-8)
                case "adam":
                    velocity = 0.9 * velocity + 0.1 * gradient
                    squares = 0.999 * squares + 0.001 * gradient**2
                    root = np.sqrt(squares / (1 - 0.999**step))
                    direction = velocity / (1 - 0.9**step) / (root + 1e-8)
                case "newton":
                    scores = inputs @ weights
                    curvatures = special.expit(scores) * special.expit(-scores)
                    if config.loss == "squared":
                        curvatures = np.ones(row_count)
                    hessian = (inputs.T * curvatures) @ inputs / (row_count if spec.is_mean else 1)
                    try:
                        hessian += np.diag(spec.l2 * penalty_mask)
                        direction = np.linalg.solve(hessian, gradient)
                    except np.linalg.LinAlgError:
                        direction = np.zeros(parameter_count)
            weights = weights - config.learning_rate * decay * direction
        history.append(compute_total_loss(split, spec, weights))
        if not np.isfinite(history[-1]):
            break
    return np.array(history)


def compute_minimum_loss(split, spec):
    """Return None if there is no finite minimizer."""
    row_count, parameter_count = split.design_matrix.shape
    sample_weight = 1 / row_count if spec.is_mean else 1
    if spec.loss == "perceptron":
        return 0.0
    if spec.loss == "hinge":
        program = build_linear_program(split, spec)
        solution = optimize.linprog(**program)
        if not spec.l2:
            return solution.fun
        ridge = spec.l2 * np.isin(np.arange(len(solution.x)), range(1, parameter_count))
        return optimize.minimize(
            lambda x: (program["c"] @ x + ridge @ x**2 / 2, program["c"] + ridge * x),
            solution.x,
            jac=True,
            method="SLSQP",
            bounds=program["bounds"],
            constraints=optimize.LinearConstraint(program["A_ub"], ub=program["b_ub"]),
            options={"maxiter": 1000, "ftol": 1e-10},
        ).fun
    if spec.loss == "logistic" and not (spec.l1 or spec.l2) and is_separable(split):
        return None

    def evaluate_loss(parts):
        """Return the value and gradient. The weights are a difference of nonnegative `parts`."""
        weights, mask = (
            parts[:parameter_count] - parts[parameter_count:],
            np.arange(parameter_count) > 0,
        )
        gradient = sample_weight * compute_data_gradient(
            spec.loss, split.design_matrix, split.targets, weights
        )
        gradient += spec.l2 * mask * weights
        overlap = 2 * spec.l1 * mask @ np.minimum(parts[:parameter_count], parts[parameter_count:])
        value = compute_total_loss(split, spec, weights) + overlap
        return value, np.r_[gradient, -gradient] + spec.l1 * np.tile(mask, 2)

    return optimize.minimize(
        evaluate_loss,
        np.zeros(2 * parameter_count),
        jac=True,
        bounds=[(0, None)] * (2 * parameter_count),
        options={"ftol": 1e-15, "gtol": 1e-10, "maxiter": 20_000},
    ).fun


def get_allowed_statuses(split, config, history):
    """Return the statuses that the table admits: several only where its wording is imprecise."""
    initial_loss, final_loss = history[0], history[-1]
    if not np.isfinite(final_loss):
        return {"diverged"}
    spec = get_risk_spec(config)
    minimum = compute_minimum_loss(split, spec)
    zero_loss = compute_total_loss(split, spec, np.zeros(split.design_matrix.shape[1]))
    tail = history[-int(np.ceil((len(history) - 1) / 10)) :]
    if minimum is not None and tail.max() <= 1.01 * minimum + 1e-6 * zero_loss:
        return {"converged"}

    allowed = set()
    changes = np.diff(history)
    if config.loss == "perceptron":
        # The loss is scale-invariant, so only growth by orders of magnitude counts.
        if config.penalty == "l2" and final_loss > 1e6 * history[:2].max():
            return {"diverged"}
        if config.penalty == "l2" and config.learning_rate * config.penalty_strength > 1:
            allowed.add("diverged")
    elif final_loss > initial_loss:
        is_growing = (changes[-max(3, len(tail)) :] > 1e-6 * final_loss).all()
        if final_loss > zero_loss and (is_growing or tail.min() > 20 * initial_loss):
            return {"diverged"}
        if (changes[-3:] > 0).all() or tail.max() > 2 * initial_loss:
            allowed.add("diverged")

    if minimum is None:
        return allowed | {"no_optimum"}
    late_changes = changes[len(changes) // 2 - 1 :]
    if not ((late_changes > 0).any() and (late_changes < 0).any()):
        return allowed | {"descending"}
    quarter_gaps = [part.mean() - minimum for part in np.array_split(history, 4)]
    recent_changes = np.diff(history[-len(history) // 5 :])
    is_alternating = len(recent_changes) >= 10 and 0.3 < np.mean(recent_changes > 0) < 0.7
    if is_alternating and quarter_gaps[3] >= max(quarter_gaps[1:3]):
        return allowed | {"oscillating"}
    return allowed | {"oscillating", "descending"}
