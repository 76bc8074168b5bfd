"""`ecliptic doctor`: the options. `engine.tools.doctor` does the work."""

from pathlib import Path
from typing import Annotated

import typer

from engine.errors import require


def doctor(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Where to leave the report.")
    ] = Path("ecliptic-doctor.zip"),
) -> None:
    """Check that this machine draws rightly, and leave a report. It sends nothing anywhere."""
    from engine.tools.doctor.report import run_checks

    require(output.suffix.lower() == ".zip", f"{output}: the report is a .zip file")
    is_right = run_checks(output, lambda line: print(line, flush=True))
    print("\nThis machine draws every scene rightly." if is_right else "\nSome scenes are wrong here.")
    print(f"For a bug report, attach {output}. It holds the text above, and the pictures.")
    raise typer.Exit(0 if is_right else 1)
