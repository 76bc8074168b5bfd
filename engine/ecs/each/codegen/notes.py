"""Acting on what a system's machine code has left in its buffers: notes, and the records of sums."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from engine.compiler.buffers import Buffers, Words
from engine.compiler.deferred_effects import SITE_WORD, SUBJECT_WORD, NoteReader
from engine.compiler.values import Tuple
from engine.ecs.each.codegen.program import SystemProgram, present_destinations
from engine.ecs.each.codegen.spawn_notes import PARENT_WORD, SpawnReader
from engine.ecs.each.commands import Commands
from engine.ecs.each.run import Run
from engine.ecs.each.spawns import FEW_SPAWNS, SpawnBatch
from engine.ecs.each.sums import carry_out
from engine.errors import EngineError

_NOTES = 0
"""The number of the buffer of notes. Each destination of sums has one of those that follow."""


class NoteTaker:
    """Reads the buffers of one program."""

    def __init__(self, program: SystemProgram) -> None:
        self._program = program
        self._sites = program.sites
        self._site_raises = np.array([site.action is None for site in self._sites], bool)
        self._site_spawns = np.array([site.action is Commands._queue_spawn for site in self._sites], bool)
        self._may_spawn = bool(self._site_spawns.any())
        self._readers: dict[int, NoteReader] = {}

    def act_on(self, stretches: Sequence[Buffers], run: Run) -> None:
        """Print, queue the commands and carry out the sums, or else raise the first exception.

        `stretches` has the buffers of each stretch of rows, in the order of the rows.
        """
        if any(buffers.has_overflowed for buffers in stretches):
            raise run.add_context(EngineError("this gave over a gigabyte of commands or sums in one tick"))
        words = _joined(stretches, _NOTES)
        if words is not None:
            run.commands = Commands()
            notes = self._in_order(words.reshape(-1, self._program.note_width))
            if self._may_spawn and len(notes) > FEW_SPAWNS:
                notes = self._without_spawns(notes, run.commands)
            self._follow(notes, run)
        sums = []
        for number, destination in enumerate(present_destinations(self._program.sums), _NOTES + 1):
            records = _joined(stretches, number)
            if records is not None:
                sums.append((destination, records))
        try:
            carry_out(sums)
        except Exception as error:
            run.add_context(error)
            raise

    def _in_order(self, notes: Words) -> Words:
        """The notes in id order, up to the first that raises."""
        if len(notes) == 1:
            return notes
        entities = notes[:, SUBJECT_WORD]
        if (entities[1:] < entities[:-1]).any():
            notes = notes.take(entities.argsort(kind="stable"), axis=0)
        (failures,) = self._site_raises.take(notes[:, SITE_WORD]).nonzero()
        return notes[: failures[0] + 1] if len(failures) else notes

    def _follow(self, notes: Words, run: Run) -> None:
        """Do as each note says."""
        site_column = notes[:, SITE_WORD]
        site_numbers = site_column.tolist()
        used_sites = set(site_numbers)
        values = {}
        for number in used_sites:
            if number not in self._readers:
                self._readers[number] = NoteReader(self._sites[number].value, self._program.note_width)
            own_notes = notes if len(used_sites) == 1 else notes[site_column == number]
            values[number] = self._readers[number].objects(own_notes)

        sites = self._sites
        commands = run.commands
        for index, number in enumerate(site_numbers):
            action = sites[number].action
            try:
                value = next(values[number])
                if action is None:
                    raise value
                if action is print:
                    arguments, keywords = value
                    print(*arguments, **keywords)
                else:
                    action(commands, *value)
            except Exception as error:
                place = sites[number].place
                error.add_note(place.quoted().lstrip("\n"))
                raise run.add_context(error, notes.item(index, SUBJECT_WORD), str(place)) from None

    def _without_spawns(self, notes: Words, commands: Commands) -> Words:
        """Queue the spawns as arrays, if they are many, and return the notes that are left."""
        are_spawns = self._site_spawns.take(notes[:, SITE_WORD])
        count = np.count_nonzero(are_spawns)
        if count <= FEW_SPAWNS:
            return notes
        spawns = notes if count == len(notes) else notes[are_spawns]
        groups = []
        try:
            for number, reader in self._spawn_readers.items():
                (positions,) = (spawns[:, SITE_WORD] == number).nonzero()
                if len(positions):
                    groups.append(reader.group(positions, spawns.take(positions, axis=0)))
        except Exception:  # Reading them one by one meets any real error again, and names its entity.
            return notes
        commands._spawn_batch = SpawnBatch(spawns[:, PARENT_WORD].copy(), groups)
        return notes.compress(~are_spawns, axis=0)

    @cached_property
    def _spawn_readers(self) -> dict[int, SpawnReader]:
        readers = {}
        for number, (action, value, _) in enumerate(self._sites):
            if action is Commands._queue_spawn and isinstance(value, Tuple):
                readers[number] = SpawnReader(value, self._program.note_width)
        return readers


def _joined(stretches: Sequence[Buffers], number: int) -> Words | None:
    """The words of one buffer from every stretch, or None if there are none."""
    pieces = [words for buffers in stretches if (words := buffers.words(number)) is not None]
    if len(pieces) > 1:
        return np.concatenate(pieces)
    return pieces[0] if pieces else None
