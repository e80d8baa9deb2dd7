"""Reads the images that people bring. It loads Pillow, so import it only where one is at hand."""

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from PIL import ExifTags, Image, UnidentifiedImageError

from ideamine.base.errors import InvalidInput
from ideamine.base.limits import IMAGE_PIXELS

# What browsers and models read, by Pillow's name. MPO is a JPEG with several frames, from cameras.
_TYPES = {
    "PNG": "image/png",
    "JPEG": "image/jpeg",
    "MPO": "image/jpeg",
    "GIF": "image/gif",
    "WEBP": "image/webp",
}
# Clipboards hold BMP, DIB and TIFF. No other decoder is run on a file, since some start programs.
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "DIB", "TIFF", "AVIF")
# By EXIF orientation, what makes an image upright.
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# The EXIF orientations that swap width and height.
_ON_ITS_SIDE = (5, 6, 7, 8)
_HEIC_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc", b"ftypmif1", b"ftypmsf1")
# Pillow's names for the data that can say where a photo was taken. Editors copy EXIF into XMP.
_METADATA = {"exif", "xmp", "Raw profile type exif", "Raw profile type APP1"}

# Pillow warns of damage that it copes with, which would reach the terminal with a line of code.
warnings.filterwarnings("ignore", module=r"PIL\.")


@dataclass(frozen=True)
class CheckedImage:
    """A whole image in a format that browsers and models read, with its size when upright."""

    data: bytes
    type: str
    width: int
    height: int


def check(data: bytes, name: str) -> CheckedImage:
    """Checks an image with as little decoding as shows damage. A rarer format becomes a PNG.

    Raises InvalidInput, with its `name`, if it is too large, damaged or no image.
    """
    with opened(data, name) as image:
        if image.format not in _TYPES:
            converted = upright(image)
            # Stronger compression takes several times as long, and the user is waiting.
            png = _encode(converted, "PNG", compress_level=2)
            return CheckedImage(png, _TYPES["PNG"], *converted.size)
        width, height = image.size
        if _orientation(image) in _ON_ITS_SIDE:
            width, height = height, width
        if image.format == "PNG":
            image.verify()  # By its checksums.
        else:
            image.draft(None, (1, 1))  # A JPEG is then decoded at an eighth of its size.
            image.load()
        return CheckedImage(data, _TYPES[image.format], width, height)


def thumbnail(data: bytes, name: str, longest_side: int) -> bytes:
    """Returns an upright, still WebP of an image, scaled down if it is larger than this."""
    with opened(data, name) as image:
        image.draft(None, (longest_side, longest_side))
        small = upright(image)
        small.thumbnail((longest_side, longest_side))
        return _encode(small, "WEBP", quality=82, method=2)


def without_exif(data: bytes, name: str) -> bytes:
    """Returns an image upright and without the metadata that may say where it was taken."""
    with opened(data, name) as image:
        if image.format == "PNG":
            image.load()  # Its metadata may follow its pixels.
        if _METADATA.isdisjoint(image.info):
            return data
        image_format = "JPEG" if image.format == "MPO" else str(image.format)
        return _encode(upright(image), image_format, quality=92)


@contextmanager
def opened(data: bytes, name: str) -> Iterator[Image.Image]:
    """Opens an image. Its failures, also while the block decodes it, become InvalidInput."""
    try:
        image = _open(data)
        # Only the header has been read so far.
        if image.width * image.height > IMAGE_PIXELS:
            raise Image.DecompressionBombError
        yield image
    except Image.DecompressionBombError:
        raise InvalidInput(f"{name} has more than 50 million pixels. Scale it down.") from None
    except UnidentifiedImageError:
        raise InvalidInput(_why_not_an_image(data, name)) from None
    except (OSError, SyntaxError, ValueError, IndexError, RuntimeError, struct.error):
        raise InvalidInput(f"{name} is damaged or cut off. Save it again.") from None


def upright(image: Image.Image) -> Image.Image:
    """Decodes an image as RGB or RGBA, turned as its camera was held, and without EXIF data."""
    image.load()
    # Not `ImageOps.exif_transpose`, which also rewrites the EXIF data, and fails on odd entries.
    turn = _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    turned = image if turn is None else image.transpose(turn)
    if turned.mode.startswith("I"):  # Sixteen bits, which a conversion would clip.
        turned = turned.convert("I").point(lambda value: value / 256)
    converted = turned.convert("RGBA" if turned.has_transparency_data else "RGB")
    converted.info = {}
    if turned.mode == converted.mode and "icc_profile" in image.info:  # Or its colours would fade.
        converted.info["icc_profile"] = image.info["icc_profile"]
    return converted


def _open(data: bytes) -> Image.Image:
    # Loading all of Pillow's plugins takes longer than checking a screenshot does.
    Image.preinit()
    if not data.startswith((b"\x89PNG", b"\xff\xd8", b"GIF8")):
        Image.init()
    return Image.open(io.BytesIO(data), formats=[name for name in _FORMATS if name in Image.OPEN])


def _orientation(image: Image.Image) -> int | None:
    if "exif" not in image.info:  # Pillow would decode a whole PNG in search of it.
        return None
    return image.getexif().get(ExifTags.Base.Orientation)


def _encode(image: Image.Image, image_format: str, **options: int) -> bytes:
    file = io.BytesIO()
    image.save(file, image_format, icc_profile=image.info.get("icc_profile"), **options)
    return file.getvalue()


def _why_not_an_image(data: bytes, name: str) -> str:
    if not data:
        return f"{name} is empty. Save it again."
    if data[4:12] in _HEIC_BRANDS:
        return f"{name} is a HEIC photo, which ideamine cannot read. Export it as JPEG."
    if b"<svg" in data[:2000]:
        return f"{name} is an SVG drawing, which can hold scripts. Export it as PNG."
    return f"{name} is no PNG, JPEG, WebP or GIF image. Save it as one."
