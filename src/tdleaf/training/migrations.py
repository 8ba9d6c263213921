"""From each older checkpoint version to the next. Layouts are spelt out as they were then."""

import numpy as np

from tdleaf.storage.container import Contents

_EPISODE_1 = np.dtype(
    {"names": ["length", "result"], "formats": ["i4", "i1"], "offsets": [0, 6], "itemsize": 16}
)
_STEP_2 = np.dtype({"names": ["reward"], "formats": ["i1"], "offsets": [38], "itemsize": 40})


def add_rewards(contents: Contents) -> Contents:
    """Version 2 has a reward in a spare byte of each stored step. Before, games had a result."""
    header, tensors = contents
    episodes = tensors["learner/replay.episodes"].view(_EPISODE_1)
    ring = np.require(tensors["learner/replay.steps"], requirements="W")
    steps, has_steps = ring.view(_STEP_2), episodes["length"] > 0
    last_steps = (tensors["learner/replay.bounds"][1:][has_steps] - 1) % max(len(steps), 1)
    steps["reward"][last_steps] = episodes["result"][has_steps]
    return header, tensors | {"learner/replay.steps": ring}
