"""What `ecliptic build` refuses before it fetches anything. tests/long builds games."""

from pathlib import Path

import pytest

from support import ecliptic, write


def refusal(game=".", output="dist"):
    return ecliptic("build", game, "-o", output, status=2).stderr


def test_each_missing_asset_is_named_with_its_line():
    code = """\
        "Draws art.png"
        here, typed, gone = "art/here.png", "ART\\\\Here.PNG", "boom.wav"
        made, joined, pattern, written = f"{here}.glb", here + "_far.glb", "*.ogg", "photo.png"
        left_out = "draft.png"
    """
    write("main.py", code)
    for name in ("art/here.png", "draft.png", "levels/near.glb"):
        write(name, "")
    write(
        "levels/a.toml",
        '[entities.a]\nMesh.model = "near.glb"\nText.text = "a.png"\nSound.file = "../../far.ogg"',
    )
    Path("pyproject.toml").write_bytes(
        b'\xef\xbb\xbf[tool.ecliptic]\r\nexclude = ["photo.png", "Draft.*"]\r\n'
    )
    listed = [line.strip() for line in refusal().splitlines() if line.startswith("  ")]
    assert listed == [
        "main.py:2: 'boom.wav' is missing",
        "main.py:4: 'draft.png' is listed in exclude",
        "levels/a.toml:4: '../../far.ogg' is outside the game's folder",
    ]
    assert not Path("dist").exists()


@pytest.mark.parametrize(
    ("project", "words"),
    [
        ("[project]\nversion = 1.0", "project.version must be text in quotes"),
        ('[project]\nname = "../up"', "can't name the program"),
        ('[project]\ndependencies = ["a b"]', "dependencies is misspelt"),
        ('[tool.ecliptic]\nicons = "a.png"', "did you mean 'icon'"),
        ('[tool.ecliptic]\nicon = "main.py"', "must be a picture"),
        ('[Project]\nname = "a"', "in small letters"),
    ],
)
def test_a_mistake_in_pyproject_is_named(project, words):
    write("main.py", "")
    write("pyproject.toml", project)
    assert words in refusal()


def test_a_folder_that_is_no_build_is_never_replaced():
    write("mine/main.py", "precious")
    assert "is in the way" in refusal("mine", output=".")
    assert Path("mine/main.py").read_text() == "precious"


def test_a_misspelt_sample_gets_a_suggestion():
    assert "did you mean 'siege'" in refusal("seige")
