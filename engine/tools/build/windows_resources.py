"""The icons and the version of a Windows program, as the binary structures that it holds.

LIEF would not spare this packing. As of 1.0 it reads version information, but can neither make it nor write
changes to it, and it takes icons only once they are packed.
"""

import io
import re
import struct
from typing import NamedTuple

from PIL import Image

# Windows' kinds of resource.
_RT_ICON = 3
_RT_GROUP_ICON = 14
_RT_VERSION = 16

_ICON_SIDES = (16, 32, 48, 256)
_US_ENGLISH = 0x409
_UTF_16_CODE_PAGE = 1200
_BLOCK_HEADER = struct.Struct("<3H")


class WindowsResource(NamedTuple):
    """One resource of a program. No two have the same kind and number."""

    kind: int
    number: int
    data: bytes


def icon_resources(icon: Image.Image) -> list[WindowsResource]:
    """A PNG in each size, and the GRPICONDIR that lists them."""
    resources = []
    directory = struct.pack("<3H", 0, 1, len(_ICON_SIDES))  # The 1 means icons, and not cursors.
    for number, side in enumerate(_ICON_SIDES, 1):
        file = io.BytesIO()
        icon.resize((side, side), Image.Resampling.LANCZOS).save(file, "PNG")
        png = file.getvalue()
        resources.append(WindowsResource(_RT_ICON, number, png))
        side_as_byte = side % 256
        planes = 1
        bits_per_pixel = 32
        directory += struct.pack(
            "<4B2HIH", side_as_byte, side_as_byte, 0, 0, planes, bits_per_pixel, len(png), number
        )
    return [*resources, WindowsResource(_RT_GROUP_ICON, 1, directory)]


def version_resource(name: str, version: str) -> WindowsResource:
    """A VS_VERSIONINFO, which Explorer shows among the file's properties."""
    texts = {"FileDescription": name, "ProductName": name, "FileVersion": version, "ProductVersion": version}
    strings = [_block(key, text) for key, text in texts.items()]
    table = _block(f"{_US_ENGLISH:04X}{_UTF_16_CODE_PAGE:04X}", "", *strings)
    translation = _block("Translation", struct.pack("<2H", _US_ENGLISH, _UTF_16_CODE_PAGE))
    data = _block(
        "VS_VERSION_INFO",
        _fixed_file_info(version),
        _block("StringFileInfo", "", table),
        _block("VarFileInfo", "", translation),
    )
    return WindowsResource(_RT_VERSION, 1, data)


def _fixed_file_info(version: str) -> bytes:
    """A VS_FIXEDFILEINFO, which holds the version as four numbers of 16 bits."""
    numbers = [min(int(digits), 0xFFFF) for digits in re.findall(r"[0-9]+", version)]
    major, minor, patch, build = [*numbers, 0, 0, 0, 0][:4]
    high = major << 16 | minor
    low = patch << 16 | build
    fields = {
        "dwSignature": 0xFEEF04BD,
        "dwStrucVersion": 1 << 16,
        "dwFileVersionMS": high,
        "dwFileVersionLS": low,
        "dwProductVersionMS": high,
        "dwProductVersionLS": low,
        "dwFileFlagsMask": 0x3F,
        "dwFileFlags": 0,
        "dwFileOS": 0x40004,  # VOS_NT_WINDOWS32
        "dwFileType": 1,  # VFT_APP
        "dwFileSubtype": 0,
        "dwFileDateMS": 0,
        "dwFileDateLS": 0,
    }
    return struct.pack("<13I", *fields.values())


def _block(key: str, value: str | bytes, *children: bytes) -> bytes:
    """One node of the tree: a header, a key, and then a value and children, each aligned to four bytes."""
    if isinstance(value, str):
        data = _wide_text(value) if value else b""
        length = len(data) // 2
    else:
        data = value
        length = len(data)
    body = _wide_text(key)
    for part in filter(None, (data, *children)):
        padding = -(_BLOCK_HEADER.size + len(body)) % 4
        body += bytes(padding) + part
    return _BLOCK_HEADER.pack(_BLOCK_HEADER.size + len(body), length, isinstance(value, str)) + body


def _wide_text(text: str) -> bytes:
    return f"{text}\0".encode("utf-16-le")
