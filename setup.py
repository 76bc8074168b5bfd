"""What pyproject.toml can't state: finding the packages, and compiling the kernels."""

import compileall
import subprocess
import sys
import tomllib
from pathlib import Path

from setuptools import Distribution, find_namespace_packages, setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).parent
DATA_PACKAGES = {"engine.shaders": "shaders", "game.assets": "assets"}
"""Top-level folders that a wheel carries inside its packages."""


def find_packages():
    """setuptools can search for packages, or take some from other folders, but not both."""
    left_out = ["*.__pycache__", "engine.compiler.runtime.code*"]
    packages = find_namespace_packages(
        ROOT, include=["engine", "engine.*", "game", "game.*"], exclude=left_out
    )
    for package, folder in DATA_PACKAGES.items():
        packages.append(package)
        packages += [f"{package}.{each}" for each in find_namespace_packages(ROOT / folder)]
    return packages


class BuildWithKernels(build_py):
    def run(self):
        super().run()
        # A wheel may go to another machine, so it has code for every processor. A clone stays where it is.
        folder = ROOT if self.editable_mode else self.build_lib
        options = [] if self.editable_mode else ["--all-processors"]
        command = [sys.executable, "-B", "-m", "engine.compiler.kernels.installing", *options]
        subprocess.run(command, cwd=folder, check=True)
        if self.editable_mode:  # as pip does for a wheel, since Python may be told not to
            for package in ("engine", "game"):
                compileall.compile_dir(ROOT / package, quiet=1)


class WithMachineCode(Distribution):
    def has_ext_modules(self):
        """So that a wheel is named for its system and its Python."""
        return True


setup(
    packages=find_packages(),
    package_dir={"engine": "engine", "game": "game", **DATA_PACKAGES},
    cmdclass={"build_py": BuildWithKernels},
    distclass=WithMachineCode,
    # Compiling a kernel imports its module, and so the libraries that the engine needs.
    setup_requires=tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"],
)
