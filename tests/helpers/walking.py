"""Running agents, and measuring where they go."""

import numpy as np

from engine import Agent, Transform


def positions(world):
    """Every agent's position, in id order."""
    with world.columns(Transform, Agent) as (poses, _):
        return poses.position.copy()


def have_all_arrived(world):
    with world.columns(Agent) as (agents,):
        return agents.arrived.all()


def run_until_arrived(app, most_ticks):
    """Step until all have arrived. Returns their positions after each tick, by tick and then by agent."""
    track = []
    while not track or not have_all_arrived(app.world):
        assert len(track) < most_ticks
        app.step()
        track.append(positions(app.world))
    return np.array(track)


def nearest_others(points):
    """Each point's distance to the nearest other."""
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    np.fill_diagonal(distances, np.inf)
    return distances.min(axis=1)


def ranks(count, x):
    """Places in ranks of ten along Z, a metre apart, from `x` away from the origin."""
    rank, file = np.divmod(np.arange(count), 10)
    return np.column_stack([x + np.sign(x) * rank, np.zeros(count), file - 4.5])
