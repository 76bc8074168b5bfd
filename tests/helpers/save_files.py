"""Looking into saves, and editing them as an older engine or a damaged disk might have left them."""

import json
import zipfile
from contextlib import contextmanager


@contextmanager
def editing_save(path):
    """Gives the save's document and its other members by name, and writes them back after the block."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members.pop("state.json"))
    yield document, members
    members["state.json"] = json.dumps(document)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)


def replace_in_save(path, old, new):
    """Replace some text, which must be there, throughout the save's document."""
    with editing_save(path) as (document, _):
        text = json.dumps(document)
        assert old in text
        document.update(json.loads(text.replace(old, new)))


def forget_scene_texts(path):
    """Make a save like those of the releases that kept no copy of their scenes."""
    with editing_save(path) as (document, _):
        for _, _, origin in dict(document["states"])["origins"][1:]:
            for name in ("texts", "outside", "from_code"):
                del origin[name]
