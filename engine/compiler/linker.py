"""Making an object file into an Image, since a user's machine may have no linker.

A module refers only to its own code and constants, and to a few functions of the running program. Each of
those functions gets a slot for its address, and a stub that jumps there.
"""

import io
import struct
from typing import Any, TypeAlias

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.enums import ENUM_RELOC_TYPE_AARCH64, ENUM_RELOC_TYPE_x64

from engine.compiler.runtime.images import THIS_IMAGE, Image

_ElfObject: TypeAlias = Any
"""A file, a section or a symbol of pyelftools, which has no type annotations."""

_ADDRESS_BYTES = 8
_STUB_ALIGNMENT = 16
_STUBS = {
    "EM_X86_64": bytes.fromhex("ff2502000000 cccc"),  # jmp [rip + 2]
    "EM_AARCH64": bytes.fromhex("50000058 00021fd6"),  # ldr x16, 8; br x16
}
"""For each machine, the code that jumps to the address in the eight bytes after it."""

_MISSING_FROM_ELFTOOLS = {299: "R_AARCH64_LDST128_ABS_LO12_NC"}
_RELOCATION_NAMES = {
    "EM_X86_64": {number: name for name, number in ENUM_RELOC_TYPE_x64.items()},
    "EM_AARCH64": {number: name for name, number in ENUM_RELOC_TYPE_AARCH64.items()} | _MISSING_FROM_ELFTOOLS,
}
_PAGE_BITS = 12
_PAGE_OFFSET_SHIFTS = {
    "R_AARCH64_ADD_ABS_LO12_NC": 0,
    "R_AARCH64_LDST8_ABS_LO12_NC": 0,
    "R_AARCH64_LDST16_ABS_LO12_NC": 1,
    "R_AARCH64_LDST32_ABS_LO12_NC": 2,
    "R_AARCH64_LDST64_ABS_LO12_NC": 3,
    "R_AARCH64_LDST128_ABS_LO12_NC": 4,
}
"""An arm64 load counts its offset within a page in items of its own size."""


def link(object_file: bytes, entry: str) -> Image:
    """`entry` names the symbol that the image exports."""
    return _Linker(object_file).image(entry)


class _Linker:
    """Lays an object file's sections end to end, and resolves the references between them."""

    def __init__(self, object_file: bytes) -> None:
        self._file: _ElfObject = ELFFile(io.BytesIO(object_file))
        self._machine = self._file["e_machine"]
        self._symbols = list(self._file.get_section_by_name(".symtab").iter_symbols())
        self._code = bytearray()
        self._addresses: list[tuple[int, str, int]] = []
        """See `Image.addresses`."""
        self._section_offsets: dict[int, int] = {}
        """The offset of each section that is loaded, by its number."""
        self._stub_offsets: dict[str, int] = {}

    def image(self, entry: str) -> Image:
        sections = list(self._file.iter_sections())
        for number, section in enumerate(sections):
            if section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section.name != ".eh_frame":
                self._section_offsets[number] = self._append(section.data(), section["sh_addralign"])
        for section in sections:
            if section["sh_type"] == "SHT_RELA" and section["sh_info"] in self._section_offsets:
                self._apply_relocations(section)
        exported = next(symbol for symbol in self._symbols if symbol.name == entry)
        return Image(bytes(self._code), self._offset_of(exported), tuple(self._addresses))

    def _append(self, data: bytes, alignment: int) -> int:
        """Returns the offset at which the data starts."""
        self._code += bytes(-len(self._code) % max(alignment, 1))
        offset = len(self._code)
        self._code += data
        return offset

    def _offset_of(self, symbol: _ElfObject) -> int:
        """For a function outside the image, this is the offset of its stub."""
        if symbol["st_shndx"] != "SHN_UNDEF":
            return self._section_offsets[symbol["st_shndx"]] + int(symbol["st_value"])
        if symbol.name not in self._stub_offsets:
            stub = _STUBS[self._machine]
            offset = self._append(stub + bytes(_ADDRESS_BYTES), _STUB_ALIGNMENT)
            self._stub_offsets[symbol.name] = offset
            self._addresses.append((offset + len(stub), symbol.name, 0))
        return self._stub_offsets[symbol.name]

    def _apply_relocations(self, section: _ElfObject) -> None:
        start = self._section_offsets[section["sh_info"]]
        for relocation in section.iter_relocations():
            kind = _RELOCATION_NAMES[self._machine][relocation["r_info_type"]]
            symbol = self._symbols[relocation["r_info_sym"]]
            self._relocate(kind, start + relocation["r_offset"], symbol, relocation["r_addend"])

    def _relocate(self, kind: str, offset: int, symbol: _ElfObject, addend: int) -> None:
        """Patch the code at `offset` to refer to a symbol."""
        target = self._offset_of(symbol) + addend
        if kind in ("R_X86_64_64", "R_AARCH64_ABS64"):
            self._addresses.append((offset, THIS_IMAGE, target))
        elif kind in ("R_X86_64_PC32", "R_X86_64_PLT32", "R_AARCH64_PREL32"):
            struct.pack_into("<i", self._code, offset, target - offset)
        elif "GOTPCREL" in kind:
            slot = self._append(bytes(_ADDRESS_BYTES), _ADDRESS_BYTES)
            self._addresses.append((slot, THIS_IMAGE, target - addend))
            struct.pack_into("<i", self._code, offset, slot + addend - offset)
        elif kind in ("R_AARCH64_CALL26", "R_AARCH64_JUMP26"):
            self._set_field(offset, (target - offset) >> 2, first_bit=0, width=26)
        elif kind == "R_AARCH64_ADR_PREL_PG_HI21":
            pages = (target >> _PAGE_BITS) - (offset >> _PAGE_BITS)
            self._set_field(offset, pages, first_bit=29, width=2)
            self._set_field(offset, pages >> 2, first_bit=5, width=19)
        elif kind in _PAGE_OFFSET_SHIFTS:
            within_page = target % (1 << _PAGE_BITS)
            self._set_field(offset, within_page >> _PAGE_OFFSET_SHIFTS[kind], first_bit=10, width=12)
        else:
            raise NotImplementedError(f"the linker doesn't know the relocation {kind}")

    def _set_field(self, offset: int, value: int, *, first_bit: int, width: int) -> None:
        """Put a value's low bits into a field of an arm64 instruction, which holds zeros so far."""
        (instruction,) = struct.unpack_from("<I", self._code, offset)
        field = (value % (1 << width)) << first_bit
        struct.pack_into("<I", self._code, offset, instruction | field)
