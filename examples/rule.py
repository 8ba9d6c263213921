"""Two rules of your own. Each turns one episode's rewards and values into targets.

    tdleaf train --games 4000 --set td.target=examples/rule.py:clipped

A rule takes, by name, whichever of these it needs:

    rewards, values, next_values    r[t], V[t] and V[t+1], as arrays of one length
    lam, gamma, n                   the settings td.lambda, td.gamma and td.n, as they stand
"""

import numpy as np

LARGEST_ERROR = 0.5


def targets(rewards, values, next_values, lam, gamma):
    """The λ-return, as TD-Leaf(λ) has it: G[t] = V[t] + δ[t] + γλ δ[t+1] + (γλ)² δ[t+2] + …"""
    errors = rewards + gamma * next_values - values
    return values + discounted_sums(errors, gamma * lam)


def clipped(rewards, values, next_values, lam, gamma):
    """The same, but one blunder can move a target only so far."""
    errors = np.clip(rewards + gamma * next_values - values, -LARGEST_ERROR, LARGEST_ERROR)
    return values + discounted_sums(errors, gamma * lam)


def discounted_sums(errors, decay):
    sums, later = np.empty_like(errors), 0.0
    for t in range(len(errors) - 1, -1, -1):
        later = sums[t] = errors[t] + decay * later
    return sums
