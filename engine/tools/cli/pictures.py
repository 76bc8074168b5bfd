"""Writing stills and clips."""

import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from PIL import Image
from rich.console import Console
from rich.progress import track

from engine.ecs.files import replacing
from engine.errors import EngineError, require
from engine.maths.vec import Array
from engine.platform.sound import SAMPLE_RATE

MAX_CLIP_PIXELS = 1_500_000_000
"""Pillow holds every frame of a GIF or a WebP until it is done."""
_STILLS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
_CLIPS = (".gif", ".webp", ".mp4")


def is_clip(path: Path) -> bool:
    suffix = path.suffix.lower()
    require(
        suffix in (*_STILLS, *_CLIPS),
        f"{path}: the output must end in one of {' '.join((*_STILLS, *_CLIPS))}",
    )
    return suffix in _CLIPS


def write_still(path: Path, pixels: Array) -> None:
    with replacing(path) as file:
        Image.fromarray(pixels).save(file, _STILLS[path.suffix.lower()], quality=92)


def write_clip(path: Path, frames: Iterable[Array], count: int, fps: int, heard: list[Array] | None) -> None:
    """`heard` has an MP4's sound, once all the frames have been taken."""
    shown = iter(track(frames, "Rendering", count, console=Console(stderr=True)))
    with replacing(path) as file:
        if path.suffix.lower() == ".mp4":
            file.write(_mp4(shown, fps, [] if heard is None else heard))
            return
        unit = 10 if path.suffix.lower() == ".gif" else 1  # a GIF counts in hundredths of a second
        ends = [round(frame * 1000 / fps / unit) * unit for frame in range(count + 1)]
        first, *rest = map(Image.fromarray, shown)
        durations = [end - start for start, end in pairwise(ends)]
        first.save(
            file,
            path.suffix[1:],
            save_all=True,
            append_images=rest,
            duration=durations if rest else ends[1],
            loop=0,
            quality=75,
        )


def _mp4(frames: Iterator[Array], fps: int, heard: list[Array]) -> bytes:
    try:
        import imageio_ffmpeg
    except ImportError:
        raise EngineError('MP4 needs the video extra: in the checkout, run pip install ".[video]"') from None
    first = next(frames)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "clip.mp4")
        writer = imageio_ffmpeg.write_frames(
            str(path), first.shape[1::-1], fps=fps, quality=7, macro_block_size=2
        )
        writer.send(None)
        writer.send(first)
        for frame in frames:
            writer.send(frame)
        writer.close()
        if not any(piece.any() for piece in heard):
            return path.read_bytes()
        both, sound = path.with_stem("both"), ["-f", "s16le", "-ar", str(SAMPLE_RATE), "-ac", "2", "-i", "-"]
        command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-i", path, *sound, "-c:v", "copy", both]
        subprocess.run(command, input=b"".join(piece.tobytes() for piece in heard), check=True)
        return both.read_bytes()
