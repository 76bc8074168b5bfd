"""Which of a game's files and libraries go into its build, and what stops it."""

import os
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import pytest

from engine import App, EngineError
from engine.tools.build.game import Game, from_folder
from engine.tools.build.imports import check_declared, imported_libraries, scripts_of
from engine.tools.build.libraries import needs_of
from engine.tools.build.licences import keep_licence
from engine.tools.build.mirrors import conda_channel, uv_variables
from engine.tools.build.missing import check_files
from engine.tools.build.replacing import carry_over, check_way_is_clear, write_manifest
from engine.tools.build.summary import summary_of
from support import write

KEY = "-----BEGIN OPENSSH " + "PRIVATE KEY-----\n"
OBJ = "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl a\nf 1/1 2/1 3/1\n"


class Plan(NamedTuple):
    game: Game
    libraries: str
    """The requirements of the build, as one text."""


def planned(files):
    """Write a game in `repo/mine`, and take its build through the checks that come before any fetching."""
    for name, text in ({"main.py": ""} | files).items():
        write(f"repo/mine/{name}", text)
    game = from_folder(Path("repo/mine").resolve(), Path("dist").resolve())
    scripts = scripts_of(game)
    check_files(game, scripts)
    needs = needs_of(game, imported_libraries(scripts))
    check_declared(game, scripts, needs)
    return Plan(game, " ".join(needs))


def test_what_git_ignores_is_left_out():
    write("repo/.git/info/exclude", "*.local\n")
    write("repo/.gitignore", "\ufeff*.log\r\n/mine/notes/\r\n")
    write("user-config/git/ignore", "*.bak\n")
    names = "a.local", "a.log", "a.bak", "notes/plan.txt", "art/big.psd", "art/kept.log", "big.psd"
    game = planned(dict.fromkeys(names, "") | {"art/.gitignore": "*.psd\n!kept.log\n\\\n"}).game
    assert sorted(game.files) == ["art/kept.log", "big.psd", "main.py"]


def test_secrets_saves_and_recordings_are_left_out_whatever_their_names():
    with App() as app:
        app.save_game("repo/mine/progress.dat")
        app.record("repo/mine/bug.txt")
    game = planned(
        {"deploy": KEY, "account.json": f'{{"key": "{KEY}"}}', "Sign.PFX": "", "prod.env": ""}
    ).game
    assert list(game.files) == ["main.py"]
    assert summary_of(game) == [
        "1 of the game's files went in, 0.0 MB: main.py",
        "Left out, as a key or a secret: Sign.PFX, account.json, deploy, prod.env",
        "Left out, as a recording: bug.txt",
        "Left out, as a saved game: progress.dat",
    ]


@pytest.mark.posix
def test_links_are_followed_only_to_the_games_own_files():
    write("photos/me.png", "")
    write("repo/mine/art/a.png", "")
    write("repo/mine/.token", "")
    links = {"photos": "../../photos", "me.png": "../../photos/me.png", "same": "art", "token": ".token"}
    for name, target in links.items():
        os.symlink(target, f"repo/mine/{name}")
    assert sorted(planned({}).game.files) == ["art/a.png", "main.py", "same/a.png"]
    included = planned({"pyproject.toml": 'tool.ecliptic.include = ["Photos"]'}).game
    assert "photos/me.png" in included.files


@pytest.mark.parametrize("data", [b"0.\x02\x01\x000\x05\x06\x03+ep", b"token = ghp_" + b"a" * 36])
def test_binary_keys_and_tokens_are_left_out(data):
    write("repo/mine/a.dat", "").write_bytes(data)
    assert list(planned({}).game.files) == ["main.py"]


def test_a_test_is_told_by_what_it_holds_and_who_imports_it():
    test = "def test_it(): ...\n"
    files = {
        "test_track.py": "class TestTrack: ...",
        "test_main.py": test,
        "test_drive.py": test,
        "tests/test_a.py": test,
    }
    game = planned(files | {"main.py": "def later():\n    import test_drive"}).game
    assert sorted(game.files) == ["main.py", "test_drive.py", "test_track.py"]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"main.py": "open('data/map.json')"}, "'data/map.json' is ignored by git"),
        ({"main.py": "open(f'data/{name}.json')"}, "perhaps data/map.json, which is ignored by git"),
        ({"main.py": "HERE / 'data' / name"}, "which is ignored by git"),
        ({"main.py": "open('words')", "words": "", ".gitignore": "words"}, "'words' is ignored"),
        (
            {"main.py": "app.save_scene(MAP := 'data/map.json'); app.load_scene('data/map.json')"},
            "is ignored",
        ),
        (
            {"main.py": "Path(__file__).parent.parent / 'skin.png'", "skin.png": ""},
            "'../skin.png' is outside",
        ),
        ({"main.py": "open(os.path.join('..', 'shared.json'))"}, "is outside"),
        ({"main.py": "open(f'../{name}.json')"}, "is outside"),
        ({"main.py": "try:\n    import hypothesis\nexcept ImportError:\n    sys.exit()"}, "hypothesis"),
        ({"main.py": "load_dotenv('.env')", ".env": ""}, "'.env' is hidden"),
        ({"main.py": "from data import tuning", "data/tuning.py": ""}, "data/tuning.py is ignored by git"),
        ({"a.toml": "[Entities.a]\nLevel.map = 'data/map.json'"}, "a.toml:2: 'data/map.json' is ignored"),
        ({"main.py": "open('../shared.json')"}, "is outside the game's folder"),
        ({"main.py": "HERE.parent / 'shared.json'"}, "is outside the game's folder"),
        ({"a.glsl": '#include "../noise.glsl"'}, "a.glsl:1: '../noise.glsl' is outside"),
        ({"a.obj": OBJ, "a.mtl": "newmtl a\nmap_Kd ../skin.png\n"}, "a.obj: '../skin.png' is outside"),
        ({"main.py": "def later():\n    import hypothesis"}, 'main.py:2: hypothesis; add "hypothesis" to'),
        ({"main.py": "import_module('sibling')"}, "main.py:1: sibling; move it into the game's folder"),
        ({"main.py": "import tkinter"}, "has no tkinter"),
    ],
)
def test_what_the_player_would_lack_stops_the_build(files, words):
    for name in ("mine/data/map.json", "shared.json", "noise.glsl", "skin.png"):
        write(f"repo/{name}", "")
    with pytest.raises(EngineError) as refusal:
        planned({".gitignore": "data/"} | files)
    assert words in str(refusal.value)


def test_a_path_of_the_makers_stops_the_build(tmp_path):
    with pytest.raises(EngineError, match="is a path on this machine"):
        planned({"main.py": f"open({str(tmp_path / 'repo/mine/map.json')!r})", "map.json": ""})


def test_include_ships_what_would_be_left_out():
    files = {
        "main.py": "open('data/map.json')",
        "data/map.json": "",
        "data/raw.bin": "",
        ".gitignore": "data",
    }
    game = planned(files | {"pyproject.toml": "tool.ecliptic.include = ['.\\Data\\*.json']"}).game
    assert sorted(game.files) == ["data/map.json", "main.py"]


def test_what_the_game_writes_or_copes_without_does_not_stop_the_build():
    App().save_game("repo/mine/auto.save")
    code = """
        import numpy, PIL.Image, cffi, helper
        from levels import cave
        try:
            import hypothesis
        except ImportError:
            pass
        if sys.platform == "win32":
            import win32api
        SLOT = "auto.save"
        TOWN = "town.toml"
        app.save_game(SLOT)
        app.load_game(SLOT)
        app.save_scene(TOWN)
        pictures = Path("art").glob("*.png"), art / f"{name}.png"
        print("Saved a picture as shot.png", "https://example.com/logo.png")
        print("tests", "build", f"{a}.{b}", "/", "and/or")
        """
    files = {".gitignore": "shots\n*.save", "shots/a.png": "", "art/b.png": ""}
    game = planned(
        files | {"main.py": code, "lib/helper.py": "", "levels/cave.py": "from . import other"}
    ).game
    assert "auto.save" not in game.files


@pytest.mark.parametrize(
    ("files", "library"),
    [
        ({"a.toml": "[entities.a]\ncollider = {}"}, "rapier3d"),
        ({"a.json": '{"kind": "RigidBody"}'}, "rapier3d"),
        ({"main.py": "import rich.table"}, "rich"),
        ({"main.py": "Mesh(f'{name}.obj')"}, "assimp"),
    ],
)
def test_a_library_goes_in_once_the_game_may_use_it(files, library):
    assert library not in planned({}).libraries
    assert library in planned(files).libraries


@pytest.fixture
def earlier_build():
    """`old` is a build to which someone has added two files, and `new` is about to replace it."""
    for name in ("old/game/gone.py", "old/runtime/game.json", "new/game/mod.txt"):
        write(name, "built")
    write_manifest(Path("old"))
    for name in ("old/READ ME.txt", "old/game/mod.txt"):
        write(name, "mine")


def test_a_rebuild_keeps_the_files_that_no_build_wrote(earlier_build):
    assert carry_over(Path("old"), Path("new")) == ["READ ME.txt", "game/mod.txt.kept"]
    assert Path("new/game/mod.txt").read_text() == "built"


def test_a_rebuild_never_replaces_a_zip_that_no_build_wrote(earlier_build):
    with pytest.raises(EngineError, match="is in the way"):
        check_way_is_clear(Path("old"), write("old-linux.zip", "mine"))


def test_rapier_and_each_of_its_components_get_a_licence_text():
    assert keep_licence(metadata.distribution("rapier3d"), Path()) == []
    (folder,) = Path().glob("rapier3d*")
    assert "TERMS AND CONDITIONS FOR USE" in (folder / "Apache-2.0.txt").read_text()
    entries = (folder / "inside/components.txt").read_text("utf-8").split("\n\n")[1:]
    assert any(entry.startswith("parry3d") for entry in entries)
    for entry in entries:
        spdx_expression = entry.splitlines()[2].replace("(", "").replace(")", "")
        for choices in spdx_expression.split(" AND "):
            assert any((folder / f"inside/{name}.txt").exists() for name in choices.split()), entry


def test_each_library_and_the_font_in_pygames_wheel_has_its_terms():
    pygame = metadata.distribution("pygame-ce")
    keep_licence(pygame, Path())
    texts = {path.stem.lower() for path in Path().glob("pygame*/inside/*.txt")}
    aliases = {"asound": "alsa", "ogg": "ogg-vorbis", "vorbis": "ogg-vorbis", "sharpyuv": "webp"}
    names = [file.name.lower() for file in pygame.files if ".libs" in str(file) or file.suffix == ".dll"]
    assert len(names) > 10
    for name in [*names, "freesansbold.ttf"]:
        stem = name.removeprefix("lib").split("-")[0].split(".")[0]
        stem = next((text for start, text in aliases.items() if stem.startswith(start)), stem)
        if stem.startswith("sdl"):  # SDL's own text must not pass for SDL_image's
            assert stem in texts, name
        else:
            assert stem.startswith(tuple(texts)), name


@pytest.fixture
def pip_mirror(monkeypatch):
    monkeypatch.delenv("PIP_INDEX_URL", raising=False)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(write("pip.ini", "[global]\nindex-url = file:///mirror\n")))


def test_pips_mirror_is_passed_to_uv(pip_mirror):
    assert uv_variables()["UV_DEFAULT_INDEX"] == "file:///mirror"


def test_uvs_own_mirror_comes_before_pips(pip_mirror, monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", "file:///own")
    assert "UV_DEFAULT_INDEX" not in uv_variables()


@pytest.mark.parametrize(
    "text",
    [
        "channel_alias: file:///mirror/",
        "custom_channels:\n  conda-forge: file:///mirror",
        "channels: [file:///mirror/conda-forge]",
        "mirrored_channels:\n  conda-forge: [file:///mirror/conda-forge]",
    ],
)
def test_condas_mirror_is_used(text, monkeypatch):
    monkeypatch.setenv("CONDARC", str(write("condarc", text)))
    assert conda_channel() == "file:///mirror/conda-forge"
