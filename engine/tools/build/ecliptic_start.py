"""The first code that a built game runs. It is copied to the build's `runtime` folder, and not imported."""

import os
import sys
from pathlib import Path


def start(runtime: Path) -> int:
    """Make the engine importable, and hand over to its launcher. Returns the exit status."""
    sys.path[:0] = [str(runtime), str(runtime / "libraries")]
    certificates = runtime / "python/ssl/cacert.pem"
    if certificates.exists():
        os.environ.setdefault("SSL_CERT_FILE", str(certificates))
    from engine.tools.launcher.main import main

    return main(runtime.parent)


if __name__ == "__main__":
    sys.exit(start(Path(__file__).absolute().parent))
