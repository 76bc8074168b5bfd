"""Which of a game's files and libraries go into its build, and what stops it."""

import gzip
import os
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import pytest

from engine import App, EngineError
from engine.app.standard_plugins import STANDARD_PLUGINS
from engine.tools.build.compiling import kernels_outside_engine, needs_compiler
from engine.tools.build.download_settings import conda_channel, uv_variables
from engine.tools.build.file_references import check_files
from engine.tools.build.import_checks import check_declared, scripts_of
from engine.tools.build.language_data import trim_language_data
from engine.tools.build.libraries import copy_engine, requirements_of_build
from engine.tools.build.licences import keep_licence
from engine.tools.build.plugin_use import plugins_used
from engine.tools.build.project import GameProject, from_folder
from engine.tools.build.replacing import carry_over, check_way_is_clear, write_manifest
from engine.tools.build.summary import summary_of
from engine.tools.build.trimming import trim
from engine.tools.launcher.protocol import PrecompileReport
from support import cases, python, write

KEY = "-----BEGIN OPENSSH " + "PRIVATE KEY-----\n"
OBJ = "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl a\nf 1/1 2/1 3/1\n"


class BuildPlan(NamedTuple):
    game: GameProject
    libraries: str
    """The requirements of the build, as one text."""


def planned(files):
    """Write a game in `repo/mine`, and take its build through the checks that come before any fetching."""
    for name, text in ({"main.py": ""} | files).items():
        write(f"repo/mine/{name}", text)
    game = from_folder(Path("repo/mine").resolve(), Path("dist").resolve())
    scripts = scripts_of(game)
    check_files(game, scripts)
    requirements = requirements_of_build(game, scripts)
    check_declared(game, scripts, requirements)
    return BuildPlan(game, " ".join(requirements))


@pytest.mark.parametrize(
    "code", ["app.screens.add_online()", "app.net.host(2)", "game.net.join(code)", "net = self.app.net"]
)
def test_a_game_that_goes_online_carries_aioquic(code):
    assert "aioquic" in planned({"main.py": code}).libraries


def test_an_installation_that_lacks_the_extra_online_stops_the_build_of_an_online_game(monkeypatch):
    requires = metadata.requires
    monkeypatch.setattr(
        metadata, "requires", lambda name: [text for text in requires(name) or () if "online" not in text]
    )
    with pytest.raises(EngineError, match="install Ecliptic again"):
        planned({"main.py": "app.net.host(2)"})


def test_a_game_may_ask_for_online_play_in_its_dependencies():
    project = '[project]\nname = "mine"\ndependencies = ["ecliptic[online]"]'
    assert "aioquic" in planned({"pyproject.toml": project}).libraries


@pytest.mark.parametrize(
    "files",
    [
        {"main.py": "court.net.height = 1\nprint(' '.join('net'))", "scene.toml": "[entities.net]"},
        {"pyproject.toml": '[project]\nname = "mine"\ndependencies = ["pyyaml"]'},
    ],
    ids=["tennis", "another library"],
)
def test_a_game_that_stays_offline_goes_without_aioquic(files):
    assert "aioquic" not in planned(files).libraries


@pytest.mark.parametrize(("library", "kept"), [("numpy", {"camera"}), ("rapier3d", {"camera", "ragdoll"})])
def test_the_machine_code_of_a_feature_stays_only_if_its_libraries_do(library, kept):
    code = "runtime/libraries/engine/compiler/runtime/code/v3"
    for feature in ("camera", "ragdoll"):
        write(f"{code}/engine.features.{feature}.kernel", "")
    write(f"runtime/libraries/{library}/__init__.py", "")
    game = planned({}).game
    trim(game, scripts_of(game), Path("runtime"))
    assert {path.name.split(".")[2] for path in Path(code).iterdir()} == kept


def test_a_game_with_no_languages_goes_without_babel():
    assert "babel" not in planned({"main.py": "from engine import tr\ntr('Hello')"}).libraries


@pytest.mark.parametrize(("code", "is_kept"), [("", False), ("from PIL import ImageFont", True)])
def test_pillows_fonts_go_in_only_for_a_game_that_imports_it(code, is_kept):
    game = planned({"main.py": code}).game
    library = write("runtime/libraries/pillow.libs/libfreetype-1.so.6", "")
    trim(game, scripts_of(game), Path("runtime"))
    assert library.exists() == is_kept


def test_a_word_in_a_catalogue_brings_no_library():
    files = dict.fromkeys(["locale/de.po", "locale/messages.pot"], 'msgid "Wheel up"\nmsgstr ""')
    assert "rapier" not in planned(files).libraries


def test_a_games_catalogues_go_in_with_babel_and_only_their_own_data():
    names = ["locale/ja.po", "locale/es_MX/LC_MESSAGES/messages.po"]
    plan = planned(dict.fromkeys(names, "") | {"main.py": "app.languages.add('locale', source='fr')"})
    assert set(names) < set(plan.game.files)
    assert "babel" in plan.libraries
    needed = {"root", "en", "ja", "es", "es_419", "es_MX", "fr"}
    for name in needed | {"de", "ja_JP", "es_AR"}:
        write(f"libraries/babel/locale-data/{name}.dat", "")
    trim_language_data(plan.game, scripts_of(plan.game), Path("libraries"))
    assert {path.stem for path in Path("libraries").rglob("*.dat")} == needed


def test_what_git_ignores_is_left_out():
    write("repo/.git/info/exclude", "*.local\n")
    write("repo/.gitignore", "\ufeff*.log\r\n/mine/notes/\r\n")
    write("user-config/git/ignore", "*.bak\n")
    names = "a.local", "a.log", "a.bak", "notes/plan.txt", "art/big.psd", "art/kept.log", "big.psd"
    game = planned(dict.fromkeys(names, "") | {"art/.gitignore": "*.psd\n!kept.log\n\\\n"}).game
    assert sorted(game.files) == ["art/kept.log", "big.psd", "main.py"]


@pytest.fixture
def game_with_private_files():
    with App() as app:
        app.save_game("repo/mine/progress.dat")
        app.record("repo/mine/bug.txt")
    secrets = {"deploy": KEY, "account.json": f'{{"key": "{KEY}"}}', "Sign.PFX": "", "prod.env": ""}
    return planned(secrets).game


def test_private_files_are_left_out_whatever_their_names(game_with_private_files):
    assert list(game_with_private_files.files) == ["main.py"]


def test_the_summary_says_why_each_file_is_left_out(game_with_private_files):
    assert summary_of(game_with_private_files) == [
        "1 of the game's files went in, 0.0 MB: main.py",
        "Left out, as a key or a secret: Sign.PFX, account.json, deploy, prod.env",
        "Left out, as a recording: bug.txt",
        "Left out, as a saved game: progress.dat",
    ]


@pytest.fixture
def links():
    write("photos/me.png", "")
    write("repo/mine/art/a.png", "")
    write("repo/mine/.token", "")
    targets = {"photos": "../../photos", "me.png": "../../photos/me.png", "same": "art", "token": ".token"}
    for name, target in targets.items():
        os.symlink(target, f"repo/mine/{name}")


@pytest.mark.posix
def test_links_are_followed_only_to_the_games_own_files(links):
    assert sorted(planned({}).game.files) == ["art/a.png", "main.py", "same/a.png"]


@pytest.mark.posix
def test_include_follows_a_link_to_the_outside(links):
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
        ({"levels/9.level": "[entities.a]\nCOLLIDER = {}"}, "rapier3d"),
        ({"main.py": "def later():\n    from engine import Agent as Walker"}, "rapier3d"),
        ({"main.py": "engine.FirstPerson()"}, "rapier3d"),
        ({"main.py": "import engine.features.controllers"}, "rapier3d"),
        ({"main.py": "Plugin('rope', install, needs=['controllers'])"}, "rapier3d"),
        ({"main.py": "import engine as e\ngetattr(e, name)"}, "rapier3d"),
        ({"pyproject.toml": "project.dependencies = ['hypothesis']"}, "rapier3d"),
        ({"main.py": "Plugin('panel', install, libraries=['slimgui'])"}, "slimgui"),
        ({"main.py": "import rich.table"}, "rich"),
        ({"main.py": "Mesh(f'{name}.obj')"}, "assimp"),
    ],
)
def test_a_library_goes_in_once_the_game_may_use_it(files, library):
    assert library not in planned({}).libraries
    assert library in planned(files).libraries


def test_a_name_in_a_comment_or_a_read_me_brings_no_library():
    files = {
        "main.py": '"It has no Collider."\nimport numpy  # nor an Agent',
        "README.md": "Add a RigidBody.",
    }
    assert "rapier3d" not in planned(files).libraries


def test_a_cutscenes_sound_is_carried_and_a_missing_one_is_reported():
    scene = '[entities.a.Cutscene]\nsteps = [{ together = [[{ sound = "sounds/gong.wav" }]] }]'
    with pytest.raises(EngineError, match=r"a.toml:2: 'sounds/gong.wav' is missing"):
        planned({"a.toml": scene})
    game = planned({"a.toml": scene, "sounds/gong.wav": ""}).game
    assert "sounds/gong.wav" in game.files
    assert {"cutscenes", "audio"} <= {plugin.name for plugin in plugins_used(game, scripts_of(game))}


@pytest.mark.parametrize("piece", ['"kit/wall.stl"', '{ model = "kit/wall.stl", solid = "box" }'])
def test_a_kits_models_are_carried_and_a_missing_one_is_reported(piece):
    scene = f'[entities.a.Tiles]\nkit = ["cube", {piece}]'
    with pytest.raises(EngineError, match=r"a.toml:2: 'kit/wall.stl' is missing"):
        planned({"a.toml": scene})
    facet = "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\n"
    game = planned({"a.toml": scene, "kit/wall.stl": f"solid a\n{facet}endsolid a\n"}).game
    assert "kit/wall.stl" in game.files
    assert "tiles" in {plugin.name for plugin in plugins_used(game, scripts_of(game))}


@pytest.mark.parametrize(
    "component", ['Road.material.texture = "art/a.png"', 'Fence = { material = { texture = "art/a.png" } }']
)
def test_what_lies_along_a_spline_is_carried_and_a_missing_file_is_reported(component):
    scene = f"[entities.a]\n{component}"
    with pytest.raises(EngineError, match=r"a.toml:2: 'art/a.png' is missing"):
        planned({"a.toml": scene})
    game = planned({"a.toml": scene, "art/a.png": ""}).game
    assert "art/a.png" in game.files
    assert "splines" in {plugin.name for plugin in plugins_used(game, scripts_of(game))}


def test_a_screen_counts_as_a_use_of_the_menus_with_all_that_they_need():
    game = planned({"main.py": "@app.hud\ndef score(): ..."}).game
    assert {"ui", "audio"} <= {plugin.name for plugin in plugins_used(game, scripts_of(game))}


@pytest.mark.parametrize(
    "write_file",
    [
        lambda app, path: app.save_game(path),
        lambda app, path: app.record(path),
        lambda app, path: path.write_bytes(gzip.compress(b"a level")),
    ],
    ids=["save", "recording", "archive"],
)
def test_a_file_that_may_hold_any_component_brings_the_libraries_of_every_plugin(write_file):
    with App() as app:
        write_file(app, write("repo/mine/start.dat", ""))
    libraries = planned({"pyproject.toml": "tool.ecliptic.include = ['start.dat']"}).libraries
    assert "rapier3d" in libraries


def test_every_plugin_wakes_without_its_libraries():
    """A build relies on this, since `from engine import *` or an old save may reach an unused plugin."""
    code = """
        import sys
        from engine.app.standard_plugins import STANDARD_PLUGINS
        sys.modules |= {library: None for plugin in STANDARD_PLUGINS for library in plugin.libraries}
        from engine import *
        app = App()
        str(app.schedule)  # This wakes them all.
        app.step(2)
        app.listen(0.1)
        print(app.tick > 0)
        """
    assert python(code) == "True\n"


def test_a_build_has_each_part_of_the_engine_that_is_imported_by_name():
    copy_engine(Path("engine"))
    for package in [*(plugin.package for plugin in STANDARD_PLUGINS), "engine.tools.inspector"]:
        path = Path(*package.split("."))
        assert (path / "__init__.py").exists() or path.with_suffix(".py").exists()
    assert not Path("engine/tools/editor").exists()


def report_on_kernels(game):
    return PrecompileReport(uncompiled=kernels_outside_engine(scripts_of(game), Path("libraries")))


@pytest.mark.parametrize(
    ("code", "is_needed"),
    [
        ("from engine.plugin import kernel\n@kernel\ndef blur(): ...", True),
        ("from engine.plugin import kernel as fast", True),
        ("from engine import plugin\n@plugin.kernel\ndef blur(): ...", True),
        ("from engine.plugin import *\nblur = kernel(slow_blur)", True),
        ("from engine import App\nkernel = [1, 2, 1]", False),
    ],
)
def test_a_game_with_a_kernel_keeps_the_compiler(code, is_needed):
    game = planned({"effects.py": code}).game
    assert needs_compiler(game, [], report_on_kernels(game)) == is_needed


def test_a_library_with_a_kernel_keeps_the_compiler():
    for package in ("cloth", "engine"):
        write(f"libraries/{package}/solver.py", "from engine.plugin import kernel\n@kernel\ndef relax(): ...")
    report = report_on_kernels(planned({}).game)
    assert report.uncompiled == ["the kernel at cloth/solver.py:2 is compiled on the player's machine"]


def test_a_kernel_stops_a_build_that_forbids_the_compiler():
    files = {
        "main.py": "from engine.plugin import kernel",
        "pyproject.toml": "tool.ecliptic.compiler = false",
    }
    game = planned(files).game
    with pytest.raises(EngineError, match=r"the kernel at main\.py:1"):
        needs_compiler(game, [], report_on_kernels(game))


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


def test_a_rebuild_drops_what_the_old_game_compiled_as_it_ran(earlier_build):
    write("old/runtime/cache/kernels/blur", "stale")
    carry_over(Path("old"), Path("new"))
    assert not Path("new/runtime/cache").exists()


def test_a_rebuild_never_replaces_a_zip_that_no_build_wrote(earlier_build):
    with pytest.raises(EngineError, match="is in the way"):
        check_way_is_clear(Path("old"), write("old-linux.zip", "mine"))


def test_rapier_gets_a_licence_text():
    assert keep_licence(metadata.distribution("rapier3d"), Path()) == []
    (folder,) = Path().glob("rapier3d*")
    assert "TERMS AND CONDITIONS FOR USE" in (folder / "Apache-2.0.txt").read_text()


@pytest.mark.parametrize(("library", "component"), [("rapier3d", "parry3d"), ("cryptography", "openssl")])
def test_each_crate_in_a_wheel_gets_a_licence_text(library, component):
    keep_licence(metadata.distribution(library), Path())
    (folder,) = Path().glob(f"{library}*")
    entries = (folder / "inside/components.txt").read_text("utf-8").split("\n\n")[1:]
    assert any(entry.startswith(component) for entry in entries)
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


def test_every_font_of_a_list_is_carried():
    script = 'theme = Theme(font=("fonts/a.ttf", "fonts/b.otf"))'
    game = planned({"main.py": script, "fonts/a.ttf": "", "fonts/b.otf": ""}).game
    assert {"fonts/a.ttf", "fonts/b.otf"} <= set(game.files)


@cases(
    "field",
    font='font = ["a.ttf", "gone.ttf"]',
    picture='text.parts = ["words.png", { picture = "gone.png" }]',
)
def test_a_file_that_a_text_lacks_stops_the_build(field):
    with pytest.raises(EngineError, match="'gone") as refusal:
        planned({"scene.toml": f"[entities.sign.Text]\n{field}", "a.ttf": ""})
    assert "words.png" not in str(refusal.value)


def test_baked_light_goes_into_a_build():
    scene = '[entities.probes]\nLightProbes.file = "level.probes"'
    with pytest.raises(EngineError, match=r"'level\.probes' is missing"):
        planned({"level.toml": scene})
    assert "level.probes" in planned({"level.toml": scene, "level.probes": "x"}).game.files
