"""Opens an image that a user gives, and measures its colours."""

import colorsys
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image, ImageOps, UnidentifiedImageError

from ideamine.base.errors import InvalidInput
from ideamine.base.limits import IMAGE_PIXELS

SUFFIXES = {"PNG": ".png", "JPEG": ".jpg", "MPO": ".jpg", "WEBP": ".webp", "GIF": ".gif"}

_MEASURED_SIDE = 400
_MOST_COLOURS, _LEAST_SHARE = 7, 0.002
# In RGB. Nearer ones are one colour, blurred by anti-aliasing or compression.
_LEAST_DISTANCE = 28
_HUES = (
    (15, "red"), (42, "orange"), (68, "yellow"), (160, "green"), (195, "teal"),
    (250, "blue"), (290, "purple"), (340, "pink"), (360, "red"),
)  # fmt: skip

Rgb = tuple[int, int, int]


@dataclass(frozen=True)
class Colour:
    rgb: Rgb
    share: float

    @property
    def hex(self) -> str:
        return f"#{bytes(self.rgb).hex()}"

    @property
    def chroma(self) -> float:
        return (max(self.rgb) - min(self.rgb)) / 255

    @property
    def lightness(self) -> float:
        return (max(self.rgb) + min(self.rgb)) / 510

    @property
    def name(self) -> str:
        """So that a search for "dark blue" finds it."""
        shade = "dark " if self.lightness < 0.3 else "light " if self.lightness > 0.72 else ""
        if self.chroma < 0.08:
            return (
                "black"
                if self.lightness < 0.12
                else "white"
                if self.lightness > 0.94
                else f"{shade}grey"
            )
        hue = 360 * colorsys.rgb_to_hsv(*self.rgb)[0]
        return shade + next(name for end, name in _HUES if hue <= end)


@dataclass(frozen=True)
class Picture:
    image: Image.Image
    """Upright and opaque."""
    suffix: str

    def as_jpeg(self, longest_side: int) -> bytes:
        smaller, file = self.image.copy(), io.BytesIO()
        smaller.thumbnail((longest_side, longest_side))
        smaller.save(file, "JPEG", quality=85)
        return file.getvalue()

    def palette(self) -> list[Colour]:
        """The commonest first."""
        size = tuple(min(side, _MEASURED_SIDE) for side in self.image.size)
        # Any smoother way would mix colours that the design does not have.
        sample = self.image.resize((size[0], size[1]), Image.Resampling.NEAREST)
        reduced = sample.quantize(64, Image.Quantize.FASTOCTREE).convert("RGB")
        counted: list[tuple[int, Rgb]] = sorted(reduced.getcolors() or [], reverse=True)  # type: ignore[arg-type]
        shares: dict[Rgb, float] = {}
        for pixels, rgb in counted:
            like = next((each for each in shares if math.dist(each, rgb) < _LEAST_DISTANCE), rgb)
            shares[like] = shares.get(like, 0) + pixels / (size[0] * size[1])
        colours = [Colour(*each) for each in shares.items() if each[1] >= _LEAST_SHARE]
        # An accent covers little, and is what a design is known by.
        telling = sorted(colours, key=lambda each: -each.share * (1 + 20 * each.chroma))
        return sorted(telling[:_MOST_COLOURS], key=lambda each: -each.share)


def opened(data: bytes, name: str) -> Picture:
    try:
        image = Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "WEBP", "GIF"])
        if image.width * image.height > IMAGE_PIXELS:
            raise Image.DecompressionBombError
        suffix, upright = SUFFIXES[str(image.format)], ImageOps.exif_transpose(image)
        if upright.mode.startswith("I"):  # Sixteen bits, which a conversion would clip.
            upright = upright.point(lambda value: value / 256)
        layer, sheet = upright.convert("RGBA"), Image.new("RGB", upright.size, "white")
        sheet.paste(layer, mask=layer)
    except Image.DecompressionBombError:
        raise InvalidInput(f"{name} has more than 50 million pixels. Scale it down.") from None
    except UnidentifiedImageError:
        raise InvalidInput(f"{name} is no PNG, JPEG, WebP or GIF image. Save it as one.") from None
    except (OSError, SyntaxError, ValueError):
        raise InvalidInput(f"{name} is damaged or cut off. Save it again.") from None
    return Picture(sheet, suffix)


def tone(palette: Sequence[Colour]) -> str:
    """In the words that people search for a look by."""
    total = sum(each.share for each in palette)
    lightness = sum(each.lightness * each.share for each in palette) / total
    chroma = sum(each.chroma * each.share for each in palette) / total
    spread = max(each.lightness for each in palette) - min(each.lightness for each in palette)
    is_grey = all(each.chroma < 0.08 for each in palette)
    words = [
        "dark" if lightness < 0.35 else "light" if lightness > 0.65 else "mid-toned",
        "monochrome" if is_grey else "colourful and vivid" if chroma > 0.25 else "muted",
        "high contrast" if spread > 0.6 else "low contrast",
    ]
    return ", ".join(words)
