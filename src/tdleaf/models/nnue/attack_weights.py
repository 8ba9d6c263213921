"""The weights of `attack_head.py`: their shapes, how they start, and which move together."""

import numpy as np

from tdleaf.models.interface import Factor, Tensors, TensorSpec
from tdleaf.models.sizes import ACTIVATION_SCALE, FACT_SHAPE, MOST_FACTS, OUTPUT_SCALE


def attack_tensors(width: int, buckets: int) -> dict[str, TensorSpec]:
    """There is no bias, since some subjects have a fact in every position."""
    return {
        "attack_inputs": TensorSpec(
            (*FACT_SHAPE, width), ACTIVATION_SCALE, 32767 // MOST_FACTS, decays=True
        ),
        "attack_outputs": TensorSpec(
            (buckets, width), OUTPUT_SCALE, 511, decays=True, may_saturate=True
        ),
    }


def initialise_attack_tensors(weights: Tensors, rng: np.random.Generator) -> None:
    """A fact starts as the sum of a part for each of its numbers, so rare ones are like others."""
    subjects, sides, firsts, seconds, width = weights["attack_inputs"].shape
    weights["attack_inputs"][:] = rng.normal(
        0.008, 0.02, (subjects, sides, firsts, 1, width)
    ) + rng.normal(0.008, 0.02, (subjects, sides, 1, seconds, width))
    weights["attack_outputs"][:] = rng.normal(0, 0.5 / np.sqrt(width), width)


def attack_factors(width: int, buckets: int) -> dict[str, Factor]:
    subjects, sides, firsts, seconds = FACT_SHAPE
    groups = subjects * sides
    return {
        "fact_first": Factor.of("attack_inputs", (groups * firsts, seconds, width), 0.4),
        "fact_second": Factor.of("attack_inputs", (groups, firsts, seconds * width), 0.4),
        "fact_output": Factor.of("attack_outputs", (1, buckets, width), 0.6),
    }
