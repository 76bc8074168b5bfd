"""Recognising secrets, recordings, saved games and tests, which a build leaves out."""

import ast
import re
import zipfile
from fnmatch import fnmatchcase
from pathlib import Path

from engine.persistence.saves.archive import STATE

_SECRET_NAMES = (
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_*_sk"),
    *("*.p12", "*.pfx", "*.jks", "*.keystore", "*.ppk", "*.kdbx", "*.snk", "*.env"),
    *("credentials", "credentials.json", "client_secret*.json", "butler_creds", "_netrc", "ssfn*"),
    *("secrets.toml", "secrets.json", "secrets.y*ml", "secrets.ini", "*.secret", "*.token"),
)
_PRIVATE_KEY = re.compile(
    rb"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----|PuTTY-User-Key-File-\d|AGE-SECRET-KEY-1[A-Z0-9]{50}"
)
_BINARY_KEY = re.compile(rb"\x30(?:[\x00-\x7f]|\x81.|\x82..)\x02\x01[\x00\x01][\x02\x04\x30]", re.DOTALL)
"""How a private key in DER starts: a sequence, whose first member is the version 0 or 1."""
_TOKEN = re.compile(
    rb"\b(gh[pousr]_\w{30}|github_pat_\w{50}|glpat-[\w-]{20}|AKIA[A-Z0-9]{16}\b|xox[bp]-\d{8})"
)
_RECORDING = re.compile(rb'{"ecliptic": ?"recording"')
_SAVE = re.compile(rb'{"ecliptic": ?"save"')
_BYTES_SEARCHED = 1 << 18
_HEADER_BYTES = 64


def why_private(path: Path) -> str | None:
    """What the file is, if it must not be handed out. Its contents count, whatever its name."""
    if _is_secret(path):
        return "a key or a secret"
    if is_recording(path):
        return "a recording"
    if is_saved_game(path):
        return "a saved game"
    return None


def _is_secret(path: Path) -> bool:
    if any(fnmatchcase(path.name.lower(), pattern) for pattern in _SECRET_NAMES):
        return True
    with path.open("rb") as file:
        start = file.read(_BYTES_SEARCHED)
    without_zeros = start.replace(b"\0", b"")  # This finds a key in UTF-16 too.
    return bool(_PRIVATE_KEY.search(without_zeros) or _BINARY_KEY.match(start) or _TOKEN.search(start))


def is_recording(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_RECORDING.match(file.read(_HEADER_BYTES)))


def is_saved_game(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive, archive.open(STATE) as state:
            return bool(_SAVE.match(state.read(_HEADER_BYTES)))
    except (zipfile.BadZipFile, KeyError, RuntimeError, NotImplementedError):
        return False


def is_test(path: Path) -> bool:
    """A name is not enough to go by, since a game may have a `test_track.py`."""
    name = path.name.lower()
    if name == "conftest.py":
        return True
    if not (fnmatchcase(name, "test_*.py") or fnmatchcase(name, "*_test.py")):
        return False
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):
        return False
    return any(isinstance(node, ast.FunctionDef) and node.name.startswith("test_") for node in ast.walk(tree))
