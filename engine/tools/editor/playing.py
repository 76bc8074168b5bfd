"""Setting up the game that Play runs."""

from engine import App, World
from engine.app.playtest import Playtest
from engine.ecs.extensions import service
from engine.ecs.game_state import Transitions
from engine.persistence.scenes.load import load_scene
from engine.tools.editor.document import Document


def states_of(world: World) -> list[str]:
    """Those that the game's hooks, systems and screens name."""
    return sorted(service(world, Transitions).named - {""})


def prepare_game(game: App, document: Document, state: str = "") -> None:
    """Load the scene as it stands, saved or not. With no `state`, it starts as its title screen would."""
    text = document.current.text().removeprefix("\ufeff")
    load_scene(game.world, document.path, replace=False, text=text)
    game.runtime.playtest = Playtest(document.path, text, state if state in states_of(game.world) else "")
    game.runtime.timeline.runner.save_context.home = document.path.parent
