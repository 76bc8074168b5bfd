"""Playing the world's sounds, frame by frame."""

import io
import math
import warnings
from dataclasses import dataclass
from functools import partial

import pygame

from engine.assets.library import MAX_ASSET_BYTES, Library, Sources
from engine.assets.paths import locate
from engine.audio.sound import Audio, Listener, Sound, gain_of, waiting_sounds
from engine.camera.view import camera_view
from engine.core.files import PathLike, read_bytes
from engine.errors import EngineError, EngineWarning
from engine.maths import affine, quat, vec
from engine.maths.quat import Q4
from engine.maths.vec import V3
from engine.transform.placement import drawn_map_of
from engine.transform.world import World

CHANNELS = 32
_BYTES_PER_SECOND = 44100 * 4


@dataclass
class _Voice:
    sound: Sound
    channel: pygame.mixer.Channel | None
    """None once it has ended."""
    place: V3 | None
    file: PathLike


def stereo(sound: Sound, place: V3 | None, ears: V3, facing: Q4) -> tuple[float, float]:
    """The gain of each ear. Panning keeps the power constant, and eases to the centre within `near`."""
    if place is None:
        return 1.0, 1.0
    offset = quat.rotate(quat.inverse(facing), vec.sub(place, ears))
    distance = max(vec.length(offset), sound.near)
    gain = (
        sound.near / distance * min(max((sound.far - distance) / (0.2 * (sound.far - sound.near)), 0.0), 1.0)
    )
    angle = (1 + 0.85 * offset[0] / distance) * math.pi / 4
    return gain * math.cos(angle), gain * math.sin(angle)


class Mixer:
    """Opens the device when there is first something to hear. With none, it warns once and stays silent."""

    def __init__(self) -> None:
        self._open: bool | None = None
        self._files = Library(lambda clip: int(clip.get_length() * _BYTES_PER_SECOND))
        self._voices: dict[int, _Voice] = {}
        self._loose: list[_Voice] = []
        self._music: PathLike | None = None
        self._paused = False

    def close(self) -> None:
        if self._open:
            self._voices, self._loose = {}, []
            self._files.clear()
            pygame.mixer.quit()

    def update(self, world: World, paused: bool) -> None:
        audio, sources = world.resource(Audio), world.query(Sound)
        if self._open is None and (sources or audio.music or waiting_sounds(audio)):
            self._open = _open_device()
        if not self._open:
            return
        if paused != self._paused:
            self._paused = paused
            (pygame.mixer.pause if paused else pygame.mixer.unpause)()
        self._stream(audio)
        listeners = world.query(Listener)
        pose = drawn_map_of(world, listeners[0][0]) if listeners else None
        view = camera_view(world)
        ears = (pose[3], affine.rotation(pose)) if pose else (vec.of(view.position), quat.of(view.rotation))
        wanted = {entity: sound for entity, (sound,) in sources if sound.playing}
        for voice in (*self._voices.values(), *self._loose):
            voice.channel = voice.channel if voice.channel and voice.channel.get_busy() else None
        for entity, voice in list(self._voices.items()):
            if wanted.get(entity) is not voice.sound or voice.file != voice.sound.file:
                self._hush(self._voices.pop(entity))
        for entity, sound in wanted.items():
            place = drawn_map_of(world, entity)[3]
            playing = self._voices.get(entity)
            if playing and sound.loop and not any(stereo(sound, place, *ears)):
                self._hush(playing)  # a loop out of earshot gives up its channel
            elif playing is None or (sound.loop and playing.channel is None):
                playing = self._voices[entity] = _Voice(sound, None, place, sound.file)
                self._start(playing, audio, ears, loop=sound.loop)
            playing.place = place
        self._loose = [voice for voice in self._loose if voice.channel]
        while waiting_sounds(audio):
            sound, at = waiting_sounds(audio).popleft()
            self._loose.append(_Voice(sound, None, at, sound.file))
            self._start(self._loose[-1], audio, ears, loop=False)
        for voice in (*self._voices.values(), *self._loose):
            _set_volume(voice, audio, ears)

    def _start(self, voice: _Voice, audio: Audio, ears: tuple[V3, Q4], *, loop: bool) -> None:
        if self._paused and loop:
            return
        clip = self._files.get(str(voice.file), partial(_decode, str(voice.file)), owner=voice.file)
        voice.channel = channel = pygame.mixer.find_channel()
        for other in (*self._voices.values(), *self._loose):
            if other is not voice and channel and other.channel and other.channel.id == channel.id:
                other.channel = None
        if channel:
            clip.set_volume(0)  # playing resets a channel's panning, so stay mute until it is set again
            channel.play(clip, -1 if loop else 0)
            _set_volume(voice, audio, ears)
            clip.set_volume(1)

    def _hush(self, voice: _Voice) -> None:
        if voice.channel:
            voice.channel.stop()
        voice.channel = None

    def _stream(self, audio: Audio) -> None:
        pygame.mixer.music.set_volume(min(max(gain_of(audio, "music"), 0.0), 1.0))
        if audio.music != self._music:
            self._music = audio.music
            pygame.mixer.music.stop()
            if audio.music:
                try:
                    pygame.mixer.music.load(locate(audio.music))
                except (pygame.error, OSError) as error:
                    raise EngineError(f"{audio.music}: can't play it as WAV, OGG or MP3 ({error})") from None
                pygame.mixer.music.play(-1)


def _open_device() -> bool:
    try:
        pygame.mixer.init(44100, -16, 2, 512, allowedchanges=0)
    except pygame.error as error:
        warnings.warn(
            f"there is no audio device ({error}), so the game is silent", EngineWarning, stacklevel=1
        )
        return False
    pygame.mixer.set_num_channels(CHANNELS)
    return True


def _decode(path: PathLike, sources: Sources) -> pygame.mixer.Sound:
    try:
        return pygame.mixer.Sound(file=io.BytesIO(read_bytes(locate(path), MAX_ASSET_BYTES)))
    except pygame.error as error:
        raise EngineError(f"{path}: can't play it as WAV, OGG or MP3 ({error})") from None


def _set_volume(voice: _Voice, audio: Audio, ears: tuple[V3, Q4]) -> None:
    if voice.channel:
        gain = voice.sound.volume * gain_of(audio, voice.sound.group)
        voice.channel.set_volume(
            *(min(max(gain * ear, 0.0), 1.0) for ear in stereo(voice.sound, voice.place, *ears))
        )
