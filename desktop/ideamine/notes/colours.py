"""Names the colours of a palette, and its tone."""

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass

# A colour with less chroma is black, grey or white.
MIN_CHROMA = 0.08
# The lightness above which one colour is called light.
PALE_FROM = 0.72
# Where a palette gets each word of its tone: by its mean lightness, its mean chroma, and the span
# of its lightnesses.
DARK_BELOW = 0.35
LIGHT_FROM = 0.65
VIVID_FROM = 0.25
HIGH_CONTRAST_FROM = 0.6
# The name of each hue, after the angle in degrees at which it ends.
_HUES = (
    (15, "red"), (42, "orange"), (68, "yellow"), (160, "green"), (195, "teal"),
    (250, "blue"), (290, "purple"), (340, "pink"), (360, "red"),
)  # fmt: skip

Rgb = tuple[int, int, int]


@dataclass(frozen=True)
class Colour:
    """A colour of a palette, with the share of the pixels that have it."""

    rgb: Rgb
    share: float

    @classmethod
    def from_hex(cls, code: str, share: float) -> "Colour":
        red, green, blue = bytes.fromhex(code.removeprefix("#"))
        return cls((red, green, blue), share)

    @property
    def hex(self) -> str:
        """The colour as CSS writes it, such as #1a2b3c."""
        return f"#{bytes(self.rgb).hex()}"

    @property
    def chroma(self) -> float:
        """From 0 for a grey to 1 for a pure hue."""
        return (max(self.rgb) - min(self.rgb)) / 255

    @property
    def lightness(self) -> float:
        """From 0 for black to 1 for white, as in HSL."""
        return (max(self.rgb) + min(self.rgb)) / 510

    @property
    def tint(self) -> str:
        """The name of its hue, however faint that is."""
        hue = 360 * colorsys.rgb_to_hsv(*self.rgb)[0]
        return next(name for end, name in _HUES if hue <= end)

    @property
    def hue_name(self) -> str | None:
        """The name of its hue, or None for black, grey and white."""
        return self.tint if self.chroma >= MIN_CHROMA else None

    @property
    def name(self) -> str:
        """The colour in words, so that a search for "dark blue" finds it."""
        if self.hue_name:
            base = self.hue_name
        elif self.lightness < 0.12:
            return "black"
        elif self.lightness > 0.94:
            return "white"
        else:
            base = "grey"
        if self.lightness < 0.3:
            return f"dark {base}"
        if self.lightness > PALE_FROM:
            return f"light {base}"
        return base


def total_share(palette: Sequence[Colour]) -> float:
    return sum(colour.share for colour in palette)


def mean_lightness(palette: Sequence[Colour]) -> float:
    return sum(colour.lightness * colour.share for colour in palette) / total_share(palette)


def mean_chroma(palette: Sequence[Colour]) -> float:
    return sum(colour.chroma * colour.share for colour in palette) / total_share(palette)


def contrast(palette: Sequence[Colour]) -> float:
    """Returns how far the lightest colour is from the darkest."""
    lightnesses = [colour.lightness for colour in palette]
    return max(lightnesses) - min(lightnesses)


def tone(palette: Sequence[Colour]) -> str:
    """Describes a palette in words that people search by, such as "dark, muted, high contrast"."""
    if mean_lightness(palette) < DARK_BELOW:
        brightness = "dark"
    elif mean_lightness(palette) > LIGHT_FROM:
        brightness = "light"
    else:
        brightness = "mid-toned"

    if not any(colour.hue_name for colour in palette):
        saturation = "monochrome"
    elif mean_chroma(palette) > VIVID_FROM:
        saturation = "colourful and vivid"
    else:
        saturation = "muted"

    level = "high" if contrast(palette) > HIGH_CONTRAST_FROM else "low"
    return f"{brightness}, {saturation}, {level} contrast"
