"""Writing stills and clips."""

import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from pathlib import Path
from typing import IO, NamedTuple

from PIL import Image
from rich.console import Console
from rich.progress import track

from engine.ecs.files import replacing
from engine.errors import EngineError, require
from engine.maths.vec import Array
from engine.platform.sound import SAMPLE_RATE

MAX_CLIP_PIXELS = 1_500_000_000
"""Pillow holds every frame of a GIF or a WebP until it is done."""
_STILL_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
_CLIP_SUFFIXES = (".gif", ".webp", ".mp4")
_JPEG_QUALITY = 92
_WEBP_QUALITY = 75
_MP4_QUALITY = 7


class ClipFrame(NamedTuple):
    """One picture of a clip, and the sound that goes with it."""

    pixels: Array
    sound: Array | None
    """Stereo samples of 16 bits, for a video."""


def is_clip(path: Path) -> bool:
    """Whether it is a clip or a still. Raises if it is neither."""
    suffixes = (*_STILL_FORMATS, *_CLIP_SUFFIXES)
    require(path.suffix.lower() in suffixes, f"{path}: the output must end in one of {' '.join(suffixes)}")
    return path.suffix.lower() in _CLIP_SUFFIXES


def is_video(path: Path) -> bool:
    """A video has sound, and is encoded as its frames come."""
    return path.suffix.lower() == ".mp4"


def write_still(path: Path, pixels: Array) -> None:
    with replacing(path) as file:
        Image.fromarray(pixels).save(file, _STILL_FORMATS[path.suffix.lower()], quality=_JPEG_QUALITY)


def write_clip(path: Path, frames: Iterable[ClipFrame], frame_count: int, fps: int) -> None:
    """It shows a progress bar meanwhile."""
    frames = iter(track(frames, "Rendering", frame_count, console=Console(stderr=True)))
    with replacing(path) as file:
        if is_video(path):
            file.write(_encode_mp4(frames, fps))
        else:
            _write_animated_picture(file, path.suffix.lower().removeprefix("."), frames, fps)


def _write_animated_picture(file: IO[bytes], format_name: str, frames: Iterator[ClipFrame], fps: int) -> None:
    first, *rest = [Image.fromarray(frame.pixels) for frame in frames]
    # Rounding the time of each frame, and not its duration, keeps the clip's length right.
    unit_ms = 10 if format_name == "gif" else 1
    times = [round(number * 1000 / fps / unit_ms) * unit_ms for number in range(len(rest) + 2)]
    durations = [end - start for start, end in pairwise(times)]
    first.save(
        file,
        format_name,
        save_all=True,
        append_images=rest,
        duration=durations if rest else durations[0],
        loop=0,
        quality=_WEBP_QUALITY,
    )


def _encode_mp4(frames: Iterator[ClipFrame], fps: int) -> bytes:
    try:
        import imageio_ffmpeg
    except ImportError:
        raise EngineError('MP4 needs the video extra: in the checkout, run pip install ".[video]"') from None
    first = next(frames)
    height, width = first.pixels.shape[:2]
    with tempfile.TemporaryDirectory() as folder:
        video = Path(folder, "silent.mp4")
        writer = imageio_ffmpeg.write_frames(
            str(video), (width, height), fps=fps, quality=_MP4_QUALITY, macro_block_size=2
        )
        writer.send(None)  # This starts the generator.
        sounds = []
        for frame in chain([first], frames):
            writer.send(frame.pixels)
            if frame.sound is not None:
                sounds.append(frame.sound)
        writer.close()
        if any(sound.any() for sound in sounds):
            video = _add_sound(imageio_ffmpeg.get_ffmpeg_exe(), video, sounds)
        return video.read_bytes()


def _add_sound(ffmpeg: str, video: Path, sounds: list[Array]) -> Path:
    """Returns a new file beside the video."""
    result = video.with_stem("with_sound")
    sound_input = ["-f", "s16le", "-ar", str(SAMPLE_RATE), "-ac", "2", "-i", "-"]
    command = [ffmpeg, "-v", "error", "-i", str(video), *sound_input, "-c:v", "copy", str(result)]
    subprocess.run(command, input=b"".join(sound.tobytes() for sound in sounds), check=True)
    return result
