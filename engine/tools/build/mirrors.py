"""Where the user has told pip and conda to download from. uv reads its own settings."""

import ast
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml

from engine.ecs.files import read_text
from engine.errors import EngineError

CHANNEL = "conda-forge"
_PIP_TO_UV = {"index-url": "UV_DEFAULT_INDEX", "extra-index-url": "UV_INDEX", "cert": "SSL_CERT_FILE"}


def uv_variables() -> dict[str, str]:
    """pip's settings, as the variables that uv takes. Those that the user has set for uv come first."""
    pip = _pip_settings()
    variables = {name: " ".join(pip[key].split()) for key, name in _PIP_TO_UV.items() if key in pip}
    if "UV_INDEX" in variables:
        variables["UV_INDEX_STRATEGY"] = "unsafe-best-match"  # pip weighs all of its indexes alike
    if "UV_INDEX_URL" in os.environ:
        variables.pop("UV_DEFAULT_INDEX", None)
    return {name: value for name, value in variables.items() if name not in os.environ}


def _pip_settings() -> dict[str, str]:
    command = [sys.executable, "-m", "pip", "config", "list"]
    listed = subprocess.run(command, capture_output=True, text=True).stdout  # empty if there is no pip
    pairs = dict(line.split("=", 1) for line in listed.splitlines() if "=" in line)
    settings = {}
    for key in _PIP_TO_UV:
        for section in ("global", "install"):
            if quoted := pairs.get(f"{section}.{key}"):
                settings[key] = ast.literal_eval(quoted)
        if value := os.environ.get("PIP_" + key.upper().replace("-", "_")):
            settings[key] = value
    return settings


def conda_channel() -> str:
    """conda-forge's name, or the address that conda's or mamba's settings give it."""
    settings: dict[str, Any] = {}
    for path in _conda_files():
        try:
            found = yaml.safe_load(read_text(path))
        except yaml.YAMLError as error:
            raise EngineError(f"{path}: this is not valid YAML: {error}") from None
        settings |= found if isinstance(found, dict) else {}
    for tool in ("CONDA", "MAMBA"):
        if alias := os.environ.get(f"{tool}_CHANNEL_ALIAS"):
            settings["channel_alias"] = alias
    mirrors = (settings.get("mirrored_channels") or {}).get(CHANNEL) or []
    listed = [
        each for each in settings.get("channels") or [] if str(each).rstrip("/").endswith(f"/{CHANNEL}")
    ]
    if mirrors or listed:
        return str([*mirrors, *listed][0])
    base = (settings.get("custom_channels") or {}).get(CHANNEL) or settings.get("channel_alias")
    return f"{str(base).rstrip('/')}/{CHANNEL}" if base else CHANNEL


def _conda_files() -> list[Path]:
    """A later one overrules an earlier one."""
    config = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    folders = [
        "/etc/conda",
        "C:/ProgramData/conda",
        os.environ.get("CONDA_ROOT"),
        f"{config}/conda",
        "~/.conda",
    ]
    folders += ["~", os.environ.get("CONDA_PREFIX")]
    files = [
        f"{folder}/{name}" for folder in folders if folder for name in (".condarc", "condarc", ".mambarc")
    ]
    files += [os.environ.get("CONDARC", ""), os.environ.get("MAMBARC", "")]
    return [Path(file) for file in map(os.path.expanduser, files) if os.path.isfile(file)]
