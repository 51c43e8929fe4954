"""The models in plain float64 NumPy, a chain at a time, written from their definitions."""

import numpy as np

from dihedb.models.chains import Chains

BEYOND = 21
# Bin b has ones in the slots before b, and from bin 36 on has zeros in those before b − 36.
CODE = np.array([[b - 36 <= slot < b for slot in range(36)] for b in range(72)], float)


def logistic(x):
    return 1 / (1 + np.exp(-x))


def windows(values, radius, beyond):
    """(positions, offsets, ...) neighbours, with `beyond` past the ends."""
    ends = [(radius, radius)] + [(0, 0)] * (values.ndim - 1)
    padded = np.pad(values, ends, constant_values=beyond)
    return padded[np.arange(len(values))[:, None] + np.arange(2 * radius + 1)]


def per_type(settings, w, types, inputs, partners):
    radius = settings.radius
    neighbours = windows(types, radius, BEYOND)
    state = np.tile(np.where(inputs[:, None] < 0, 1, CODE[inputs]), settings.width // 36)
    for _ in range(settings.passes):
        for layer in range(settings.layers):
            chosen = w["trunk"][neighbours, layer, np.arange(2 * radius + 1)]
            sums = (chosen * windows(state, radius, 1)).sum(axis=1) + w["bias"][layer]
            if settings.partner != "none":
                kinds = partners if settings.partner == "type" else np.zeros_like(partners)
                sums += (partners[:, None] >= 0) * w["partner"][kinds, layer]
            state = np.tanh(sums) if settings.activation == "tanh" else sums
        state = logistic(sums)
    logits = sums.reshape(len(types), -1, 36).sum(axis=1)
    if settings.head == "nonlinear":
        return (
            logits + np.tanh(logits @ w["hidden"] + w["hidden_bias"]) @ w["head"] + w["head_bias"]
        )
    return logits if settings.head == "none" else logits @ w["head"] + w["head_bias"]


def conv(w, types):
    state = w["embedding"][types]
    for layer in range(6):
        sums = np.einsum("pki,kio->po", windows(state, 2, 0), w[f"conv{layer}"], optimize=True)
        state = np.maximum(sums + w[f"conv{layer}_bias"], 0)
    return state @ w["head"] + w["head_bias"]


def match_scores(w, types):
    one_hot = np.eye(22)[windows(types, 8, BEYOND)].reshape(len(types), 374)
    return (one_hot @ w["query"]) @ (one_hot @ w["key"]).T / 8


def logits(settings, weights, chains):
    w = {name: array.astype(float) for name, array in weights.items()}
    return np.concatenate(
        [
            conv(w, chains.types[span])
            if settings.network == "conv"
            else per_type(
                settings, w, chains.types[span], chains.inputs[span], chains.partners[span]
            )
            for span in chains.spans()
        ]
    )


def loss(settings, weights, chains):
    """The mean that training minimises."""
    if settings.network == "matcher":
        each = []
        for span in chains.spans():
            scores, mates = match_scores(weights, chains.types[span]), chains.mates[span]
            for i in np.flatnonzero(mates >= 0):
                allowed = (
                    chains.candidates[span] | (mates >= 0) | np.isin(np.arange(len(mates)), mates)
                )
                allowed[i] = False
                each.append(np.logaddexp.reduce(scores[i, allowed]) - scores[i, mates[i]])
        return np.mean(each)
    z = logits(settings, weights, chains)
    if settings.head == "readout":
        each = np.logaddexp.reduce(z, axis=1) - z[np.arange(len(z)), chains.targets]
    else:
        each = (np.logaddexp(0, z) - z * CODE[chains.targets]).mean(axis=1)
    return np.average(each, weights=chains.weights.astype(float))


def random_chains(seed, lengths=(1, 5, 23, 120, 12), **changes):
    """Every channel in use, with a long unscored stretch and a last chain with nothing scored."""
    random = np.random.default_rng(seed)
    n = sum(lengths)
    position = np.concatenate([np.arange(length) for length in lengths])
    length = np.repeat(lengths, lengths)
    weights = random.uniform(0.5, 2, n) * (random.random(n) < 0.7)
    weights[(position > 20) & (position < 100)] = weights[n - lengths[-1] :] = 0
    mates = (position + random.integers(1, np.maximum(length, 2))) % length
    columns = {
        "targets": random.integers(-1, 72, n),
        "weights": weights,
        "inputs": random.integers(-1, 72, n),
        "partners": np.maximum(random.integers(-20, 21, n), -1),
        "mates": np.where((weights > 1) & (length > 1), mates, -1),
        "candidates": random.random(n) < 0.4,
    }
    return Chains.of(lengths, random.integers(0, 21, n), **columns | changes)
