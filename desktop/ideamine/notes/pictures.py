"""Decodes an image that a user gives, and measures its colours."""

import io
import math
from dataclasses import dataclass

from PIL import Image

from ideamine.base import images
from ideamine.base.errors import InvalidInput
from ideamine.notes.colours import Colour, Rgb, tone

# By Pillow's name for the format. MPO is a JPEG with several frames, as cameras write it.
_SUFFIXES = {"PNG": ".png", "JPEG": ".jpg", "MPO": ".jpg", "WEBP": ".webp", "GIF": ".gif"}

# Colours are counted on a copy with at most this many pixels on each side.
_SAMPLE_SIDE = 400
# The sample is reduced to this many colours before similar ones are merged.
_QUANTIZED_COLOURS = 64
# In RGB. Nearer ones are one colour, blurred by anti-aliasing or compression.
_MIN_DISTANCE = 28
# The size of a palette, and the share of the pixels that a colour needs to be in it.
_MAX_COLOURS = 7
_MIN_SHARE = 0.002
# An accent covers little, but is what a design is known by. So chroma multiplies a colour's share.
_ACCENT_BOOST = 20


@dataclass(frozen=True)
class Picture:
    """A decoded image, with the file suffix of its original format."""

    image: Image.Image
    """Upright and opaque."""
    suffix: str

    def as_jpeg(self, longest_side: int) -> bytes:
        """Returns the image as a JPEG, scaled down if it is larger than this."""
        smaller = self.image.copy()
        smaller.thumbnail((longest_side, longest_side))
        file = io.BytesIO()
        smaller.save(file, "JPEG", quality=85)
        return file.getvalue()

    def describe(self) -> list[str]:
        """Returns the lines that describe the image without a model: its palette, tone and size."""
        palette = self.palette()
        # A small accent is shown as 1%, and not as 0%.
        colours = (
            f"`{colour.hex}` {colour.name} {max(colour.share, 0.01):.0%}" for colour in palette
        )
        return [
            f"Palette: {', '.join(colours)}",
            f"Tone: {tone(palette)}",
            f"Size: {self.image.width} × {self.image.height}",
        ]

    def palette(self) -> list[Colour]:
        """Returns the image's main colours and accents, the most common first."""
        shares = self._colour_shares()
        colours = [Colour(rgb, share) for rgb, share in shares.items() if share >= _MIN_SHARE]
        colours.sort(key=lambda colour: -colour.share * (1 + _ACCENT_BOOST * colour.chroma))
        return sorted(colours[:_MAX_COLOURS], key=lambda colour: -colour.share)

    def _colour_shares(self) -> dict[Rgb, float]:
        """Returns the share of the pixels that each colour has, with similar colours merged."""
        width = min(self.image.width, _SAMPLE_SIDE)
        height = min(self.image.height, _SAMPLE_SIDE)
        # Any smoother way would mix colours that the design does not have.
        sample = self.image.resize((width, height), Image.Resampling.NEAREST)
        reduced = sample.quantize(_QUANTIZED_COLOURS, Image.Quantize.FASTOCTREE).convert("RGB")
        # The most common first, so that a rarer colour merges into a more common one.
        counts: list[tuple[int, Rgb]] = sorted(reduced.getcolors() or [], reverse=True)  # type: ignore[arg-type]
        shares: dict[Rgb, float] = {}
        for pixels, rgb in counts:
            merged = next((other for other in shares if math.dist(other, rgb) < _MIN_DISTANCE), rgb)
            shares[merged] = shares.get(merged, 0) + pixels / (width * height)
        return shares


def decode(data: bytes, name: str) -> Picture:
    """Decodes an image. Raises InvalidInput, with its `name`, if it is too large or no image."""
    with images.opened(data, name) as image:
        suffix = _SUFFIXES.get(str(image.format))
        if not suffix:
            raise InvalidInput(f"{name} is no PNG, JPEG, WebP or GIF image. Save it as one.")
        layer = images.upright(image).convert("RGBA")
    # What is transparent becomes white.
    opaque = Image.new("RGB", layer.size, "white")
    opaque.paste(layer, mask=layer)
    return Picture(opaque, suffix)
