"""Judges how well a design's palette fits words such as "light", "warm" or "dark blue"."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ideamine.notes import colours
from ideamine.notes.colours import Colour

Palette = Sequence[Colour]
Measure = Callable[[Palette], float]
"""Gives 0 to 1, and at least `FITS` if the word is true of the palette."""

FITS = 0.5


def _around(value: float, threshold: float) -> float:
    """Stretches a value from 0 to 1 so that its threshold becomes `FITS`."""
    if value < threshold:
        return FITS * value / threshold
    return FITS + FITS * (value - threshold) / (1 - threshold)


def _light(palette: Palette) -> float:
    return _around(colours.mean_lightness(palette), colours.LIGHT_FROM)


def _dark(palette: Palette) -> float:
    return _around(1 - colours.mean_lightness(palette), 1 - colours.DARK_BELOW)


def _vivid(palette: Palette) -> float:
    return _around(colours.mean_chroma(palette), colours.VIVID_FROM)


def _monochrome(palette: Palette) -> float:
    return 1 - _around(max(colour.chroma for colour in palette), colours.MIN_CHROMA)


def _high_contrast(palette: Palette) -> float:
    return _around(colours.contrast(palette), colours.HIGH_CONTRAST_FROM)


def _opposite(measure: Measure) -> Measure:
    return lambda palette: 1 - measure(palette)


def _share(palette: Palette, test: Callable[[Colour], bool]) -> float:
    return sum(colour.share for colour in palette if test(colour)) / colours.total_share(palette)


def _mostly(test: Callable[[Colour], bool]) -> Measure:
    return lambda palette: _share(palette, test)


def _has(test: Callable[[Colour], bool]) -> Measure:
    """A design with a small blue button is found by "blue", though after one that is all blue."""

    def measure(palette: Palette) -> float:
        share = _share(palette, test)
        return FITS + FITS * share if share else 0

    return measure


def _of_hue(*names: str) -> Callable[[Colour], bool]:
    return lambda colour: colour.hue_name in names


def _leans(to: Sequence[str], away: Sequence[str]) -> Measure:
    """Weighs each colour by its chroma, so that even a tinted background counts."""

    def measure(palette: Palette) -> float:
        weights = [
            sum(colour.share * colour.chroma for colour in palette if colour.tint in side)
            for side in (to, away)
        ]
        if weights[0] <= weights[1]:
            return 0
        return FITS + FITS * (weights[0] - weights[1]) / colours.total_share(palette)

    return measure


def _is_brown(colour: Colour) -> bool:
    return colour.hue_name in ("orange", "yellow") and colour.lightness < 0.42


def _is_cream(colour: Colour) -> bool:
    is_tinted = 0.03 < colour.chroma < 0.3
    return is_tinted and colour.tint in ("orange", "yellow") and colour.lightness > 0.7


def _is_pastel(colour: Colour) -> bool:
    is_pale = colour.hue_name is not None and colour.lightness > colours.PALE_FROM
    return is_pale and not _is_cream(colour)


_WARM = ("red", "orange", "yellow", "pink")
_COOL = ("green", "teal", "blue", "purple")
_HUES = {
    **{name: name for name in (*_WARM, *_COOL)},
    "crimson": "red",
    "amber": "orange",
    "gold": "yellow",
    "golden": "yellow",
    "lime": "green",
    "cyan": "teal",
    "turquoise": "teal",
    "aqua": "teal",
    "violet": "purple",
    "indigo": "purple",
    "magenta": "pink",
}
# Names of a light or a dark shade of some hue.
_SHADES = {
    "navy": "dark blue",
    "maroon": "dark red",
    "burgundy": "dark red",
    "lavender": "light purple",
    "lilac": "light purple",
    "mint": "light green",
}
_TONES: dict[str, Measure] = {
    **dict.fromkeys(("light", "lighter", "lightest", "bright", "pale"), _light),
    **dict.fromkeys(("dark", "darker", "darkest", "night"), _dark),
    **dict.fromkeys(("vivid", "vibrant", "colourful", "colorful", "saturated"), _vivid),
    **dict.fromkeys(("muted", "subdued", "desaturated"), _opposite(_vivid)),
    **dict.fromkeys(("monochrome", "greyscale", "grayscale", "black and white"), _monochrome),
    **dict.fromkeys(("high contrast", "contrast"), _high_contrast),
    "low contrast": _opposite(_high_contrast),
    "mid toned": lambda palette: 1 - max(_light(palette), _dark(palette)),
    "warm": _leans(_WARM, _COOL),
    **dict.fromkeys(("cool", "cold"), _leans(_COOL, _WARM)),
    # Nearly every design has some black, white and grey, in its text and its lines.
    "white": _mostly(lambda colour: colour.name == "white"),
    "black": _mostly(lambda colour: colour.name == "black"),
    **dict.fromkeys(("grey", "gray"), _mostly(lambda colour: colour.name.endswith("grey"))),
    "brown": _has(_is_brown),
    **dict.fromkeys(("beige", "cream"), _mostly(_is_cream)),
    "pastel": _mostly(_is_pastel),
}
_WORDS = "|".join(sorted([*_TONES, *_SHADES], key=len, reverse=True))
# "light", "not dark", "blue" or "pale blue".
_LOOK = re.compile(
    r"\b(?P<negation>(?:not|no|non|without) )?"
    rf"(?P<phrase>(?:(?:light|pale|dark|deep) )?(?:{'|'.join(_HUES)})|{_WORDS})\b"
)
# In "light theme", only the first word says what to look for.
_FILLERS = re.compile(
    r"\b(?:an?|the|and|with|in|on|very|mostly|some(?:thing)?|"
    r"(?:design|theme|mode|look|colou?r|tone|background|accent|palette|ui)s?)\b"
)


@dataclass(frozen=True)
class Look:
    """What a search asks for."""

    measures: list[Measure]
    other_words: str
    """Those that no palette can answer."""

    def fits(self, palette: Palette) -> list[float]:
        """Returns the value of each measure."""
        return [measure(palette) if palette else 0 for measure in self.measures]


def parse(vibe: str) -> Look:
    """Splits a search into the words for colours and tones, and the rest."""
    text = " ".join(vibe.lower().replace("-", " ").split())
    measures = []
    for match in _LOOK.finditer(text):
        measure = _measure(match["phrase"])
        measures.append(_opposite(measure) if match["negation"] else measure)
    if not measures:
        return Look([], vibe)
    rest = _FILLERS.sub("", _LOOK.sub("", text))
    return Look(measures, " ".join(re.findall(r"\w+", rest)))


def _measure(phrase: str) -> Measure:
    if phrase in _TONES:
        return _TONES[phrase]
    shade, _, word = _SHADES.get(phrase, phrase).rpartition(" ")
    has_hue = _of_hue(_HUES[word])
    if shade in ("light", "pale"):
        return _has(lambda colour: has_hue(colour) and colour.lightness > colours.LIGHT_FROM)
    if shade:
        return _has(lambda colour: has_hue(colour) and colour.lightness < colours.DARK_BELOW)
    return _has(has_hue)
