"""The mirrors that the user has told pip and conda to download from. uv reads its own settings."""

import ast
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, TypeAlias

import yaml

from engine.ecs.files import read_text
from engine.errors import EngineError

_CondaSettings: TypeAlias = dict[str, Any]
"""The parsed YAML of a .condarc."""

_CHANNEL = "conda-forge"
_PIP_TO_UV = {"index-url": "UV_DEFAULT_INDEX", "extra-index-url": "UV_INDEX", "cert": "SSL_CERT_FILE"}


def uv_variables() -> dict[str, str]:
    """pip's settings, as the variables that uv takes. Those that the user has set for uv come first."""
    variables = {_PIP_TO_UV[key]: " ".join(value.split()) for key, value in _pip_settings().items()}
    if "UV_INDEX" in variables:
        variables["UV_INDEX_STRATEGY"] = "unsafe-best-match"  # pip weighs all of its indexes alike.
    if "UV_INDEX_URL" in os.environ:
        variables.pop("UV_DEFAULT_INDEX", None)
    return {name: value for name, value in variables.items() if name not in os.environ}


def _pip_settings() -> dict[str, str]:
    command = [sys.executable, "-m", "pip", "config", "list"]
    listing = subprocess.run(command, capture_output=True, text=True).stdout  # It is empty without pip.
    configured = dict(line.split("=", 1) for line in listing.splitlines() if "=" in line)
    settings = {}
    for key in _PIP_TO_UV:
        for section in ("global", "install"):
            if quoted := configured.get(f"{section}.{key}"):
                settings[key] = ast.literal_eval(quoted)
        variable = "PIP_" + key.upper().replace("-", "_")
        if value := os.environ.get(variable):
            settings[key] = value
    return settings


def conda_channel() -> str:
    """conda-forge's name, or the address that conda's or mamba's settings give it."""
    settings = _conda_settings()
    mirrored_channels = settings.get("mirrored_channels") or {}
    if mirrors := mirrored_channels.get(_CHANNEL):
        return str(mirrors[0])
    for channel in map(str, settings.get("channels") or []):
        if channel.rstrip("/").endswith(f"/{_CHANNEL}"):
            return channel
    custom_channels = settings.get("custom_channels") or {}
    server = custom_channels.get(_CHANNEL) or settings.get("channel_alias")
    if server:
        return f"{str(server).rstrip('/')}/{_CHANNEL}"
    return _CHANNEL


def _conda_settings() -> _CondaSettings:
    settings: _CondaSettings = {}
    for path in _conda_files():
        try:
            document = yaml.safe_load(read_text(path))
        except yaml.YAMLError as error:
            raise EngineError(f"{path}: this is not valid YAML: {error}") from None
        if isinstance(document, dict):
            settings |= document
    for variable in ("CONDA_CHANNEL_ALIAS", "MAMBA_CHANNEL_ALIAS"):
        if alias := os.environ.get(variable):
            settings["channel_alias"] = alias
    return settings


def _conda_files() -> list[Path]:
    """The files of settings that exist. A later one overrules an earlier one."""
    config = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    folders = [
        "/etc/conda",
        "C:/ProgramData/conda",
        os.environ.get("CONDA_ROOT"),
        f"{config}/conda",
        "~/.conda",
        "~",
        os.environ.get("CONDA_PREFIX"),
    ]
    files = []
    for folder in filter(None, folders):
        files += [f"{folder}/{name}" for name in (".condarc", "condarc", ".mambarc")]
    files += [os.environ.get("CONDARC", ""), os.environ.get("MAMBARC", "")]
    return [Path(file) for file in map(os.path.expanduser, files) if os.path.isfile(file)]
