"""How a scene was last looked at, which is kept in the user's data folder and never in the scene."""

import hashlib
import json
import math
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path

from engine.ecs.files import write_text
from engine.ecs.folders import data_folder
from engine.errors import EngineError


@dataclass
class SceneWorkspace:
    """Its fields are of JSON's types. A `distance` of 0 means that there is no camera to go back to."""

    focus: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])
    yaw: float = 0.0
    pitch: float = 0.0
    distance: float = 0.0
    is_orthographic: bool = False
    hidden: list[str] = field(default_factory=list)
    locked: list[str] = field(default_factory=list)
    expanded: list[str] = field(default_factory=list)
    shows_grid: bool = True
    shows_navigation: bool = False
    shows_particles: bool = True
    browser_height: float = 0.0
    start_state: str = ""

    def is_sound(self) -> bool:
        """Whether each field has a value that the editor can use."""
        usual = SceneWorkspace()
        if any(
            type(getattr(self, each.name)) is not type(getattr(usual, each.name)) for each in fields(self)
        ):
            return False
        numbers = [*self.focus, self.yaw, self.pitch, self.distance, self.browser_height]
        return (
            len(self.focus) == 3
            and all(isinstance(number, float) and math.isfinite(number) for number in numbers)
            and all(isinstance(key, str) for key in self.hidden + self.locked + self.expanded)
        )


class WorkspaceFile:
    """It is only a convenience, so one that can't be read or written is done without."""

    def __init__(self, scene: Path) -> None:
        scene_hash = hashlib.sha256(bytes(scene.resolve())).hexdigest()[:16]
        self.path = data_folder("ecliptic") / "workspaces" / f"{scene_hash}.json"
        self._written: SceneWorkspace | None = None

    def read(self) -> SceneWorkspace:
        with suppress(OSError, ValueError, TypeError):
            workspace = SceneWorkspace(**json.loads(self.path.read_bytes()))
            if workspace.is_sound():
                return workspace
        return SceneWorkspace()

    def write(self, workspace: SceneWorkspace) -> None:
        """It does nothing if the workspace is as it was last time."""
        if workspace != self._written:
            self._written = workspace
            with suppress(OSError, EngineError):
                write_text(self.path, json.dumps(asdict(workspace)))
