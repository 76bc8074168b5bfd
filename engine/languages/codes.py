"""The codes of languages, such as "ja" and "pt_BR"."""

import re

_CODE = re.compile(
    r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|[0-9]{3}))?(?:\.[\w-]+)?(?:@(\w+))?", re.ASCII
)
"""A language, a script and a region. A system's locale may add an encoding and a modifier."""
_MODIFIER_SCRIPTS = {"latin": "latn", "cyrillic": "cyrl"}
_CHINESE_SCRIPTS = {"CN": "Hans", "SG": "Hans", "TW": "Hant", "HK": "Hant", "MO": "Hant"}
_CHINESE_REGIONS = {"Hans": "CN", "Hant": "TW"}
_RIGHT_TO_LEFT_LANGUAGES = {"ar", "ckb", "dv", "fa", "he", "iw", "ks", "ps", "sd", "syr", "ug", "ur", "yi"}
_RIGHT_TO_LEFT_SCRIPTS = {"Adlm", "Arab", "Hebr", "Nkoo", "Rohg", "Syrc", "Thaa"}


def standard_code(text: object) -> str | None:
    """ "pt_BR" for "pt-br" or "pt_BR.UTF-8". None if it doesn't have the form of a code."""
    match = _CODE.fullmatch(text.strip().lower()) if isinstance(text, str) else None
    if not match:
        return None
    language, script, region, modifier = match.groups("")
    script = script or _MODIFIER_SCRIPTS.get(modifier, "")
    return "_".join(part for part in (language, script.title(), region.upper()) if part)


def fallbacks(code: str) -> list[str]:
    """The codes whose catalogues serve a language, the most exact first."""
    parts = code.split("_")
    codes = ["_".join(parts[:count]) for count in range(len(parts), 0, -1)]
    if parts[0] == "zh" and len(parts) > 1:  # Systems name its regions, and many catalogues its scripts.
        script = _CHINESE_SCRIPTS.get(parts[1], parts[1])
        codes[-1:-1] = [f"zh_{script}", f"zh_{_CHINESE_REGIONS.get(script, script)}"]
    return list(dict.fromkeys(codes))


def closest(code: str, offered: list[str]) -> str | None:
    """The offered language that suits a reader of `code`. Another region's is better than none."""
    for candidate in fallbacks(code):
        if candidate in offered:
            return candidate
    language = code.partition("_")[0]
    return next((other for other in offered if other.partition("_")[0] == language), None)


def reads_right_to_left(code: str) -> bool:
    language, *others = code.split("_")
    if others and len(others[0]) == len("Arab"):
        return others[0] in _RIGHT_TO_LEFT_SCRIPTS
    return language in _RIGHT_TO_LEFT_LANGUAGES
