"""What `scripts/test` leaves out to be quick. `.ci/run`, and pytest by itself, leave out nothing."""

import math
from collections import Counter

from hypothesis import settings

SHARE_OF_EXAMPLES = 0.2
FUZZ_ROUNDS = 30
CASE_STRIDE = 3
SLOW_SWEEPS = {
    "test_a_component_is_sound_alone",
    "test_a_joint_between_bodies_that_have_moved_comes_to_the_same_rest",
    "test_a_made_up_rule_leaves_pythons_world_on_any_number_of_threads",
    "test_a_pendulum_has_its_period",
    "test_a_recording_plays_whole_and_ends_where_it_did",
    "test_a_sample_gives_one_checksum",
    "test_an_edit_between_launches_gives_pythons_result",
    "test_an_edit_compiles_just_the_kernels_that_depend_on_it",
    "test_every_joint_a_vehicle_and_terrain_restore_bit_for_bit",
    "test_paths_in_a_maze_are_nearly_the_shortest",
    "test_paths_in_a_maze_join_their_ends",
    "test_paths_in_a_maze_keep_clear_of_its_walls",
    "test_paths_in_a_maze_lead_to_just_the_cells_that_a_flood_fill_reaches",
    "test_the_cache_notices_an_edit_without_running_the_games_code",
    "test_whatever_befalls_the_lines_all_end_as_a_replay_of_the_hosts_input_does",
}
"""Parametrized tests that take several seconds in all. They run only one case in CASE_STRIDE."""


def shorten_properties(items):
    """A test's own `max_examples` overrides any profile's, so this replaces the settings of each test."""
    holders = set()
    for item in items:
        if isinstance(getattr(item.cls, "settings", None), settings):  # a state machine
            holders.add((item.cls, "settings"))
        elif hasattr(item.function, "hypothesis"):
            holders.add((item.function, "_hypothesis_internal_use_settings"))
    for holder, attribute in holders:
        full = getattr(holder, attribute)
        examples = math.ceil(SHARE_OF_EXAMPLES * full.max_examples)
        setattr(holder, attribute, settings(full, max_examples=examples))


def thin_slow_sweeps(config, items):
    """Deselect the cases between those that the stride picks. A case that is asked for alone always runs."""
    cases_seen = Counter()
    selected = []
    for item in items:
        if item.originalname in SLOW_SWEEPS and cases_seen[item.function] % CASE_STRIDE:
            config.hook.pytest_deselected(items=[item])
        else:
            selected.append(item)
        cases_seen[item.function] += 1
    items[:] = selected
