"""Making an object file into an Image, since a user's machine may have no linker.

A module refers only to its own code and constants, and to a few functions of the running program. Each of
those gets a slot for its address and a stub that jumps there.
"""

import io
import struct
from typing import Any

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.enums import ENUM_RELOC_TYPE_AARCH64, ENUM_RELOC_TYPE_x64

from engine.compiler.runtime.images import Image

_STUBS = {
    "EM_X86_64": bytes.fromhex("ff2502000000 cccc"),  # jmp [rip + 2]
    "EM_AARCH64": bytes.fromhex("50000058 00021fd6"),  # ldr x16, 8; br x16
}
"""Each jumps to the address in the eight bytes after it."""
_KINDS = {
    "EM_X86_64": {number: name for name, number in ENUM_RELOC_TYPE_x64.items()},
    "EM_AARCH64": {number: name for name, number in ENUM_RELOC_TYPE_AARCH64.items()}
    | {299: "R_AARCH64_LDST128_ABS_LO12_NC"},
}
_LOW_BITS_SHIFT = {
    "R_AARCH64_ADD_ABS_LO12_NC": 0,
    "R_AARCH64_LDST8_ABS_LO12_NC": 0,
    "R_AARCH64_LDST16_ABS_LO12_NC": 1,
    "R_AARCH64_LDST32_ABS_LO12_NC": 2,
    "R_AARCH64_LDST64_ABS_LO12_NC": 3,
    "R_AARCH64_LDST128_ABS_LO12_NC": 4,
}
"""An arm64 load counts its offset in items of its own size."""


def link(object_file: bytes, entry: str) -> Image:
    return _Linker(object_file).image(entry)


class _Linker:
    def __init__(self, object_file: bytes) -> None:
        self._file: Any = ELFFile(io.BytesIO(object_file))
        self._machine = self._file["e_machine"]
        self._code = bytearray()
        self._addresses: list[tuple[int, str, int]] = []
        self._starts: dict[int, int] = {}
        """The offset of each section that is loaded, by its number."""
        self._stubs: dict[str, int] = {}

    def image(self, entry: str) -> Image:
        sections = list(self._file.iter_sections())
        for number, section in enumerate(sections):
            if section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section.name != ".eh_frame":
                self._starts[number] = self._append(section.data(), section["sh_addralign"])
        symbols = list(self._file.get_section_by_name(".symtab").iter_symbols())
        for section in sections:
            if section["sh_type"] == "SHT_RELA" and section["sh_info"] in self._starts:
                for relocation in section.iter_relocations():
                    kind = _KINDS[self._machine][relocation["r_info_type"]]
                    place = self._starts[section["sh_info"]] + relocation["r_offset"]
                    self._relocate(kind, place, symbols[relocation["r_info_sym"]], relocation["r_addend"])
        exported = next(each for each in symbols if each.name == entry)
        return Image(bytes(self._code), self._offset_of(exported), tuple(self._addresses))

    def _append(self, data: bytes, alignment: int) -> int:
        self._code += bytes(-len(self._code) % max(alignment, 1))
        self._code += data
        return len(self._code) - len(data)

    def _offset_of(self, symbol: Any) -> int:
        if symbol["st_shndx"] != "SHN_UNDEF":
            return self._starts[symbol["st_shndx"]] + int(symbol["st_value"])
        if symbol.name not in self._stubs:
            stub = self._stubs[symbol.name] = self._append(_STUBS[self._machine] + bytes(8), 16)
            self._addresses.append((stub + 8, symbol.name, 0))
        return self._stubs[symbol.name]

    def _relocate(self, kind: str, place: int, symbol: Any, addend: int) -> None:
        goal = self._offset_of(symbol) + addend
        if kind in ("R_X86_64_64", "R_AARCH64_ABS64"):
            self._addresses.append((place, "", goal))
        elif kind in ("R_X86_64_PC32", "R_X86_64_PLT32", "R_AARCH64_PREL32"):
            struct.pack_into("<i", self._code, place, goal - place)
        elif "GOTPCREL" in kind:
            slot = self._append(bytes(8), 8)
            self._addresses.append((slot, "", goal - addend))
            struct.pack_into("<i", self._code, place, slot + addend - place)
        elif kind in ("R_AARCH64_CALL26", "R_AARCH64_JUMP26"):
            self._set_bits(place, (goal - place) >> 2 & 0x3FFFFFF)
        elif kind == "R_AARCH64_ADR_PREL_PG_HI21":
            pages = (goal >> 12) - (place >> 12)
            self._set_bits(place, (pages & 3) << 29 | (pages >> 2 & 0x7FFFF) << 5)
        elif kind in _LOW_BITS_SHIFT:
            self._set_bits(place, (goal & 0xFFF) >> _LOW_BITS_SHIFT[kind] << 10)
        else:
            raise NotImplementedError(f"the linker doesn't know the relocation {kind}")

    def _set_bits(self, place: int, bits: int) -> None:
        """In an arm64 instruction."""
        (instruction,) = struct.unpack_from("<I", self._code, place)
        struct.pack_into("<I", self._code, place, instruction | bits)
