"""The edited file changing on disk, and unsaved work outliving its editor."""

import os
from pathlib import Path

import pytest
from editor_yard import SCENE, matrix, open_yard, saved_text

from engine.tools.editor.document import Document

LARGER_FLOOR = SCENE.replace("scale = 30", "scale = 400")


def change_on_disk(text):
    Path("yard.toml").write_text(text)
    os.utime("yard.toml", ns=(0, len(text)))


def reopen():
    return Document(Path("yard.toml").absolute())


@pytest.fixture
def reloaded():
    """A session with no edits, whose file has changed on disk."""
    session = open_yard()
    change_on_disk(LARGER_FLOOR)
    session.document.poll()
    session.refresh()
    return session


@pytest.fixture
def conflicted(reloaded):
    """The same after an edit, and then a second change on disk."""
    reloaded.rename("flag", "banner")
    change_on_disk(SCENE)
    reloaded.document.poll()
    return reloaded


def test_a_change_on_disk_is_loaded(reloaded):
    assert matrix(reloaded.world, "floor")[0, 0] == 400
    assert not reloaded.document.is_unsaved
    assert not reloaded.document.in_conflict


def test_a_change_on_both_sides_is_a_conflict(conflicted):
    assert conflicted.document.in_conflict


def test_saving_in_a_conflict_leaves_the_file_alone(conflicted):
    assert not conflicted.document.save()
    assert Path("yard.toml").read_text() == SCENE


def test_loading_the_file_in_a_conflict_can_be_undone(conflicted):
    conflicted.document.reload()
    conflicted.undo()
    assert "banner" in saved_text(conflicted)


@pytest.fixture
def autosaved():
    """An open document whose unsaved rename has been autosaved."""
    session = open_yard()
    session.rename("flag", "banner")
    session.document.autosave()
    return session.document


@pytest.fixture
def outdated(autosaved):
    """A document that has recovered the rename, for the second time, after the file changed on disk."""
    autosaved.close()
    first = reopen()
    assert first.recover()
    first.close()
    change_on_disk(SCENE + "# later\n")
    second = reopen()
    assert second.recover()
    return second


def test_the_autosave_of_an_open_editor_is_left_alone(autosaved):
    other = reopen()
    assert not other.recover()
    other.discard_autosave()
    autosaved.close()
    assert reopen().recover()


def test_unsaved_work_is_recovered(autosaved):
    autosaved.close()
    document = reopen()
    assert document.recover()
    assert not document.in_conflict


def test_recovered_work_conflicts_with_a_later_change_on_disk(outdated):
    assert outdated.in_conflict


def test_recovered_work_can_overwrite_the_file(outdated):
    outdated.save(overwrite=True)
    assert Path("yard.toml").read_text() == SCENE.replace("entities.flag", "entities.banner")


def test_saving_leaves_nothing_to_recover(outdated):
    outdated.save(overwrite=True)
    assert not reopen().recover()
