"""Keeping a system's Program between launches, so that a warm launch translates nothing.

A Program's *sources* are the Python objects that it fetches before each run, such as globals. A file holds a
series of pickles: the number of sources, then each source with a digest of its description, and then the
rest of the Program. Loading fetches each source again, and gives up unless every digest is still the same.

Like the machine code beside it, the file is the engine's own, and never a player's or a game's data.
"""

import hashlib
import io
import pickle

from engine.compiler.inputs import InputOrigin, Inputs
from engine.compiler.runtime import storage
from engine.compiler.runtime.build_id import build_id
from engine.ecs.each.codegen import code_cache
from engine.ecs.each.codegen.object_index import ObjectIndex
from engine.ecs.each.codegen.pickling import ProgramPickler, ProgramUnpickler
from engine.ecs.each.codegen.program import SystemProgram
from engine.ecs.each.run import Run

_HASH_LENGTH = 32


class TranslationCache:
    """The cache's file for one system, which is named for the engine's build and the system's description."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._system_objects = ObjectIndex()
        description = self._system_objects.describe_system(run)
        digest = hashlib.sha256(f"{build_id()} {description!r}".encode()).hexdigest()
        self._file_name = "translation-" + digest[:_HASH_LENGTH]

    def save(self, program: SystemProgram) -> None:
        """Call this before the inputs are closed. A Program that can't be pickled or checked is not saved."""
        index = self._system_objects.copy()
        file = io.BytesIO()
        pickler = ProgramPickler(file, index)
        _inputs, *other_fields = program
        try:
            pickler.dump(len(program.inputs.sources))
            for source in program.inputs.sources:
                pickler.dump((source.name, source.parent, source.step, source.look, source.is_passed_on))
                pickler.dump(_add_and_digest(index, source))
            pickler.dump((program.inputs.words, *other_fields))
        except (pickle.PicklingError, RecursionError):
            return
        if index.is_cacheable:
            code_cache.write_file(self._file_name, file.getvalue())

    def load(self) -> SystemProgram | None:
        """None if there is no saved Program, or if something that it depends on has changed."""
        data = storage.read(code_cache.path_of(self._file_name))
        if not data:
            return None
        index = self._system_objects.copy()
        unpickler = ProgramUnpickler(io.BytesIO(data), index)
        source_count = unpickler.load()
        sources = []
        for _ in range(source_count):
            source = self._load_source(unpickler, index)
            if source is None:
                return None
            sources.append(source)

        words, *other_fields = unpickler.load()
        inputs = Inputs(self._run)
        inputs.restore(sources, words)
        return SystemProgram(inputs, *other_fields)

    def _load_source(self, unpickler: ProgramUnpickler, index: ObjectIndex) -> InputOrigin | None:
        """The next source, with its object in this process. None if that object no longer suits the code."""
        name, parent, step, look, is_passed_on = unpickler.load()
        try:
            sample = step(parent.sample if parent else self._run)
            source = InputOrigin(name, parent, step, sample, look, is_passed_on=is_passed_on)
            digest = _add_and_digest(index, source)
        except Exception:  # translating meets the same fault, and can say on which line
            return None
        return source if digest == unpickler.load() else None


def _add_and_digest(index: ObjectIndex, source: InputOrigin) -> bytes:
    """Number a source and its object. Returns a digest of what the code takes for granted about that."""
    index.add_alone(source)
    index.add(source.sample)
    object_count = len(index.objects)
    description = index.describe(source.look(source.sample))
    return hashlib.sha256(repr((object_count, description)).encode()).digest()
