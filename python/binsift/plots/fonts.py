"""Fonts for the letters that matplotlib's own lacks, such as Japanese ones."""

from functools import cache
from typing import Any

from matplotlib import font_manager, rcParams

# Tried first: the usual ones of Linux, macOS and Windows.
_PREFERRED = ("Noto Sans CJK JP", "Hiragino Sans", "Yu Gothic", "Meiryo", "IPAexGothic")


def as_text(text: str) -> dict[str, Any]:
    """Return the properties that show `text` as it is: as no formula, in fonts that have it."""
    families = [*rcParams["font.family"]]
    if not text.isascii():
        default_font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
        lacking = (letter for letter in text if not default_font.get_char_index(ord(letter)))
        families += dict.fromkeys(filter(None, map(_family_with, lacking)))
    return {"parse_math": False, "usetex": False, "fontfamily": families}


@cache
def _family_with(letter: str) -> str | None:
    return next((name for name in _families() if ord(letter) in _code_points(name)), None)


@cache
def _families() -> list[str]:
    """Return the installed font families, in the order in which to try them."""
    fonts = font_manager.fontManager.ttflist
    names = {font.name for font in fonts if font.style == "normal" and font.weight == 400}
    # These have a stand-in for every letter, or other signs in the places of letters.
    usable = (name for name in names if not name.startswith(("Last Resort", ".", "cm", "STIX")))
    return sorted(usable, key=lambda name: (name not in _PREFERRED, "Sans" not in name, name))


@cache
def _code_points(family: str) -> frozenset[int]:
    try:
        path = font_manager.findfont(font_manager.FontProperties(family=[family]))
        return frozenset(font_manager.get_font(path).get_charmap())
    except OSError, RuntimeError, ValueError:  # Such as a font of coloured bitmaps.
        return frozenset()
