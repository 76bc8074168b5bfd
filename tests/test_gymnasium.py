"""The environments of docs/gymnasium.md and examples/arenas.py keep Gymnasium's rules."""

import re
import runpy
import subprocess
import sys
from unittest import mock

import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec, make
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from engine import App, RigidBody, Transform
from support import ROOT, close

RED, GREEN, BLUE = range(3)


@pytest.fixture(scope="module")
def page():
    """The names that the page's code defines."""
    names = {}
    text = (ROOT / "docs/gymnasium.md").read_text("utf-8")
    for block in re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        exec(block, names)
    return names


@pytest.fixture(scope="module")
def example():
    with mock.patch.object(App, "run"):
        return runpy.run_path(str(ROOT / "examples/arenas.py"))


def observations_of(env, seed, steps=40):
    """What it shows from a reset on, under actions that are always the same."""
    actions = np.random.default_rng(0).uniform(-1, 1, (steps, *env.action_space.shape))
    return np.array([env.reset(seed=seed)[0], *(env.step(action)[0] for action in actions)])


def centre_of(picture, channel):
    """The middle of the pixels in which one channel stands out, from -1 to 1 across and down."""
    colors = picture.astype(int)
    rows, columns = np.nonzero(2 * colors[..., channel] > 1.5 * colors.sum(axis=2))
    return 2 * (np.array([columns.mean(), rows.mean()]) + 0.5) / len(picture) - 1


@pytest.mark.parametrize("name", ["PushBall", "PushBallInPixels"])
def test_an_environment_passes_gymnasiums_checks(page, name):
    check_env(make(EnvSpec(name, page[name]), render_mode="rgb_array").unwrapped)


def test_equal_seeds_give_equal_episodes(page):
    env = page["PushBall"]()
    first = observations_of(env, seed=3)
    assert not np.array_equal(observations_of(env, seed=4), first)
    assert np.array_equal(observations_of(env, seed=3), first)
    assert np.array_equal(observations_of(page["PushBall"](), seed=3), first)


def test_a_reset_with_no_seed_follows_from_the_last_seed(page):
    env = page["PushBall"]()
    runs = [[env.reset(seed=seed)[0] for seed in (3, None, None)] for _ in range(2)]
    assert np.array_equal(*runs)
    assert len(np.unique(runs[0], axis=0)) == 3


def test_the_picture_shows_the_ball_and_the_goal_where_the_state_has_them(page):
    state, _ = page["PushBall"]().reset(seed=1)
    picture, _ = page["PushBallInPixels"]().reset(seed=1)
    half_view = np.tan(np.pi / 8)
    close(centre_of(picture, RED) * half_view * (11 - 0.5), state[:2], 0.2)
    close(centre_of(picture, GREEN) * half_view * (11 - 0.3), state[4:], 0.2)


def test_equal_seeds_give_equal_runs_of_many_arenas(example):
    arenas = example["Arenas"](9)
    first = observations_of(arenas, seed=3, steps=220)
    assert not np.array_equal(observations_of(arenas, seed=4), first[:41])
    assert np.array_equal(observations_of(arenas, seed=3, steps=220), first)


def test_an_arena_among_many_behaves_as_one_alone(example):
    many = example["Arenas"](64)
    alone = example["Arenas"](1)
    observations, _ = many.reset(seed=2)
    alone.reset(seed=0)
    corner = 63
    for filters, columns in (({"having": RigidBody}, slice(2)), ({"having": example["Goal"]}, slice(4, 6))):
        with alone.world.columns(Transform, **filters) as (poses,):
            poses.position[0, ::2] = observations[corner, columns]

    others_ended = 0
    for tick in range(120):
        actions = example["policy"](observations)
        actions[corner] = 0.3 * np.cos(tick / 8), 0.3 * np.sin(tick / 8 + np.pi / 2)
        observations, rewards, terminated, _, _ = many.step(actions)
        lone_observations, lone_rewards, lone_terminated, _, _ = alone.step(actions[corner:])
        assert not terminated[corner] and not lone_terminated[0]
        close(observations[corner], lone_observations[0], 1e-3)
        close(rewards[corner], lone_rewards[0], 1e-4)
        others_ended += terminated.sum()
    assert others_ended > 20


def test_an_arena_that_ends_starts_again_in_the_next_step_while_the_others_go_on(example):
    arenas = RecordEpisodeStatistics(example["Arenas"](9))
    observations, _ = arenas.reset(seed=5)
    ended = np.zeros(9, bool)
    for _ in range(150):
        goals = observations[:, 4:]
        observations, rewards, terminated, truncated, _ = arenas.step(example["policy"](observations))
        assert observations in arenas.observation_space
        assert np.array_equal((observations[:, 4:] != goals).any(axis=1), ended)
        assert not observations[ended, 2:4].any()
        assert not rewards[ended].any()
        ended = terminated | truncated
    assert arenas.episode_count >= 9


def test_an_arena_in_which_nothing_happens_is_truncated(example):
    arenas = example["Arenas"](1)
    arenas.reset(seed=1)
    truncations = [arenas.step(np.zeros((1, 2)))[3][0] for _ in range(202)]
    assert np.flatnonzero(truncations).tolist() == [199]


def test_each_tile_shows_its_own_arena(example):
    arenas = example["Arenas"](7)
    observations, _ = arenas.reset(seed=1)
    for picture, observation in zip(arenas.pictures(), observations, strict=True):
        close(centre_of(picture, RED) * 5, observation[:2], 0.2)


def test_the_engine_does_not_import_gymnasium():
    code = "import sys, engine; print(engine.App().schedule); assert 'gymnasium' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
