"""Train the networks of `network.py` in JAX or PyTorch, which are not the app's dependencies.

Reads one case as JSON from standard input. Prints its time and its final loss as JSON.
"""

import json
import sys
import time
from itertools import pairwise

import numpy as np


def measure_best_seconds(function, repeat_count):
    """Return the shortest time after one warm-up call, which compiles, and the last result."""
    result, times = function(), []
    for _ in range(repeat_count):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return min(times), float(result)


def split_layers(vector, sizes):
    layers, offset = [], 0
    for inputs, units in pairwise(sizes):
        layer = vector[offset : offset + units * (inputs + 1)].reshape(units, inputs + 1)
        layers.append((layer[:, 1:], layer[:, 0]))
        offset += layer.size
    return layers


def generate_orders(case):
    generator = np.random.default_rng(0)
    return np.array([generator.permutation(len(case["y"])) for _ in range(case["epochs"])])


def prepare_jax(case):
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    X, y, start = (jnp.array(case[key]) for key in ("X", "y", "start"))
    activation = {"tanh": jnp.tanh, "relu": jax.nn.relu}[case["activation"]]

    def compute_loss(layers, X, y):
        for weights, biases in layers[:-1]:
            X = activation(X @ weights.T + biases)
        return jnp.mean(jax.nn.softplus(-y * (X @ layers[-1][0].T + layers[-1][1])[:, 0]))

    if "vectors" in case:
        grid = jax.jit(jax.vmap(lambda w: compute_loss(split_layers(w, case["sizes"]), X, y)))
        vectors = jnp.array(case["vectors"])
        return lambda: grid(vectors).block_until_ready().mean()

    def run_step(layers, rows):
        gradient = jax.grad(compute_loss)(layers, X[rows], y[rows])
        layers = jax.tree.map(lambda w, g: w - case["rate"] * g, layers, gradient)
        return layers, layers

    def run_epoch(layers, order):
        layers, path = jax.lax.scan(run_step, layers, order.reshape(-1, case["batch_size"]))
        return layers, (path, compute_loss(layers, X, y))

    train = jax.jit(lambda layers, orders: jax.lax.scan(run_epoch, layers, orders)[1])
    layers, orders = split_layers(start, case["sizes"]), jnp.array(generate_orders(case))
    return lambda: jax.block_until_ready(train(layers, orders))[1][-1]


def prepare_torch(case):
    import torch

    X, y = (torch.tensor(case[key], dtype=torch.float64) for key in ("X", "y"))
    activation = {"tanh": torch.tanh, "relu": torch.relu}[case["activation"]]
    orders = torch.tensor(generate_orders(case))

    def compute_loss(layers, X, y):
        for layer in layers[:-1]:
            X = activation(torch.nn.functional.linear(X, *layer))
        outputs = torch.nn.functional.linear(X, *layers[-1])[:, 0]
        return torch.nn.functional.softplus(-y * outputs).mean()

    def train():
        layers = split_layers(np.array(case["start"]), case["sizes"])
        layers = [[torch.tensor(each, requires_grad=True) for each in layer] for layer in layers]
        optimizer = torch.optim.SGD([each for layer in layers for each in layer], case["rate"])
        for order in orders:
            for rows in order.split(case["batch_size"]):
                optimizer.zero_grad()
                compute_loss(layers, X[rows], y[rows]).backward()
                optimizer.step()
            with torch.no_grad():
                loss = compute_loss(layers, X, y)
        return loss

    return train


if __name__ == "__main__":
    case = json.load(sys.stdin)
    prepare = {"jax": prepare_jax, "torch": prepare_torch}[case["peer"]]
    print(json.dumps(measure_best_seconds(prepare(case), case["repeat_count"])))
