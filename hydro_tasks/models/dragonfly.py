"""The Dragonfly algorithm (Mirjalili 2016), which minimises a function on the unit cube.

The whole swarm moves at once, from where it stood after the last iteration.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import gamma, pi, sin

import numpy as np

from hydro_tasks.records.arrays import Floats

AGENTS = 50
ITERATIONS = 100
MAX_STEP = 0.1
LEVY_BETA = 1.5
LEVY_SIGMA = (
    gamma(1 + LEVY_BETA)
    * sin(pi * LEVY_BETA / 2)
    / (gamma((1 + LEVY_BETA) / 2) * LEVY_BETA * 2 ** ((LEVY_BETA - 1) / 2))
) ** (1 / LEVY_BETA)


@dataclass(frozen=True)
class Minimum:
    """The best position found, and the best value known after each iteration."""

    position: Floats
    convergence: list[float]


def schedule(elapsed: float) -> tuple[float, float, float]:
    """Inertia, the swarming weight and the neighbourhood's radius, at a share of the search."""
    return 0.9 - 0.5 * elapsed, max(0.0, 0.1 - 0.2 * elapsed), 0.25 + 2 * elapsed


def _move(
    positions: Floats,
    steps: Floats,
    food: Floats,
    enemy: Floats,
    elapsed: float,
    random: np.random.Generator,
) -> tuple[Floats, Floats]:
    inertia, swarming, radius = schedule(elapsed)

    def near(points: Floats) -> Floats:
        """1 where a point is within an agent's radius in every dimension; a row for each agent."""
        within = np.abs(positions.T[:, :, None] - points.T[:, None, :]) <= radius
        return np.asarray(within.all(axis=0), dtype=np.float64)

    neighbours = near(positions) - np.eye(len(positions))
    count = neighbours.sum(axis=1, keepdims=True)
    separation = count * positions - neighbours @ positions
    cohesion = -separation / np.maximum(count, 1)
    alignment = np.where(count > 0, neighbours @ steps / np.maximum(count, 1), steps)
    swarm = np.array([separation, alignment, cohesion])

    sees_food = near(food[None]) > 0
    feeding = (
        (2 * swarming * random.random((3, len(positions), 1)) * swarm).sum(axis=0)
        + 2 * random.random((len(positions), 1)) * (food - positions)
        + swarming * near(enemy[None]) * (enemy + positions)
    )
    roaming = (random.random(swarm.shape) * swarm).sum(axis=0)
    steps = np.clip(inertia * steps + np.where(sees_food, feeding, roaming), -MAX_STEP, MAX_STEP)

    alone = ~sees_food & (count <= 1)
    first, second = random.standard_normal((2, *positions.shape))
    levy = 0.01 * LEVY_SIGMA * first / np.abs(second) ** (1 / LEVY_BETA)
    moved = positions + np.where(alone, levy * positions, steps)
    return np.clip(moved, 0, 1), np.where(alone, 0, steps)


def minimise(objective: Callable[[Floats], Floats], dimensions: int, seed: int = 0) -> Minimum:
    """Search [0, 1] in each dimension. `objective` gives a value for each row of positions."""
    random = np.random.default_rng(seed)
    positions = random.random((AGENTS, dimensions))
    steps = random.uniform(-MAX_STEP, MAX_STEP, positions.shape)
    food, enemy, best, worst = positions[0], positions[0], np.inf, -np.inf
    convergence = []
    for iteration in range(1, ITERATIONS + 1):
        values = objective(positions)
        if values.min() < best:
            food, best = positions[values.argmin()], values.min()
        if values.max() > worst:
            enemy, worst = positions[values.argmax()], values.max()
        convergence.append(float(best))
        positions, steps = _move(positions, steps, food, enemy, iteration / ITERATIONS, random)
    return Minimum(food, convergence)
