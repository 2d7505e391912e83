"""What interventions do to the neurons and to their weights.

A result keeps the neurons as they were drawn. Those of any phase follow from them, the
interventions in force and the seed.
"""

from collections.abc import Mapping

import numpy as np

from lawgold._numerics.angles import wrap
from lawgold._numerics.noise import Purpose, Seeds
from lawgold._support.errors import InputError
from lawgold.learners.mt.population import Population, neurometric_threshold
from lawgold.parameters.interventions import (
    Forgetting,
    Intervention,
    Lesion,
    Microstimulation,
    Retuning,
)

CHOOSING, FORGETTING = range(2)  # an intervention's two sources of random numbers


def reached(cells: Population, number: int, one: Intervention, seeds: Seeds) -> np.ndarray:
    """Whether each neuron is. `number` is the intervention's place among all."""
    directions = cells["preferred_direction"]
    near = np.abs(wrap(directions - (one.direction or 0))) <= one.reach
    luck = _for_each(
        cells, seeds.generator(Purpose.INTERVENTIONS, number, CHOOSING).random(near.size)
    )
    keys = [luck]  # the last decides, so luck otherwise only breaks ties
    if one.choose != "random":
        threshold = neurometric_threshold(cells)
        keys.append(threshold if one.choose == "most-sensitive" else -threshold)
    order = np.lexsort(keys)
    chosen = np.zeros(near.size, bool)
    chosen[order[near[order]][: round(one.share * near.sum())]] = True
    if one.share and not chosen.any():
        raise InputError(
            f"the {one.kind} would reach no neuron: it takes {one.share:g} of {near.sum():,}. "
            "Raise its share, or how far `within` its direction they may be."
        )
    return chosen


def altered(
    cells: Population, tuning_width: float, in_force: Mapping[int, Intervention], seeds: Seeds
) -> Population:
    """The neurons as they respond, each with its `tuning_width` and its unstimulated `rest`."""
    size = cells["baseline"].size
    width, gain = np.full(size, tuning_width), np.ones(size)
    added, alive = np.zeros(size), np.ones(size, bool)
    for number, one in in_force.items():
        chosen = reached(cells, number, one, seeds)
        if isinstance(one, Lesion):
            alive &= ~chosen
        elif isinstance(one, Microstimulation):
            added[chosen] += one.rate
        elif isinstance(one, Retuning):
            if one.tuning_width is not None:
                width[chosen] = one.tuning_width
            if one.gain is not None:
                gain[chosen] *= one.gain
    if not alive.any():
        raise InputError("the lesions would silence every neuron. Lower their share or `within`.")
    return cells | {
        "alive": alive,
        "tuning_width": width,
        "rest": alive * cells["baseline"],
        "baseline": alive * (cells["baseline"] + added),
        "preferred_gain": alive * gain * cells["preferred_gain"],
        "null_gain": alive * gain * cells["null_gain"],
    }


def forgotten(
    weights: np.ndarray, cells: Population, number: int, one: Forgetting, seeds: Seeds
) -> np.ndarray:
    """New weights, with the learner first and the neuron last. All learners meet the same noise."""
    chosen = reached(cells, number, one, seeds)
    rng = seeds.generator(Purpose.INTERVENTIONS, number, FORGETTING)
    noise = _for_each(cells, rng.standard_normal(weights.shape[1:]))[..., chosen]
    if noise.ndim > 1:
        noise -= noise.mean(0)  # the pools' weights sum to zero
    weights = weights.copy()
    for row in weights:
        if norm := np.linalg.norm(row[..., chosen]):
            kept = np.sqrt(1 - one.amount) * row[..., chosen] / norm
            mixed = kept + np.sqrt(one.amount) * noise / np.linalg.norm(noise)
            row[..., chosen] = mixed * norm / np.linalg.norm(mixed)
    return weights


def _for_each(cells: Population, values: np.ndarray) -> np.ndarray:
    """Hand out random values so that a neuron gets the same one however a result is sorted."""
    order = np.lexsort((cells["baseline"], cells["preferred_direction"]))
    return values[..., np.argsort(order)]
