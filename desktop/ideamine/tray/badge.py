"""Draws the tray icon, with the size of the inbox on it. Windows needs it before the app loads."""

from PIL import Image, ImageDraw, ImageFont

from ideamine.base import resources

_BADGE_COLOR = "#d3261a"
# In pixels. The picture is drawn large and scaled down, which smooths its edges.
_CANVAS_SIZE = 256
_ICON_SIZE = 64
# Panels show the icon at 16 to 24 px, where only a badge of over half its height can be read.
_BADGE_HEIGHT = 144
_BADGE_PADDING = 36
_BADGE_RADIUS = 56


def draw_icon(label: str) -> Image.Image:
    """Returns the icon's picture, with a badge in its corner unless `label` is empty."""
    with Image.open(resources.ICONS / "ideamine.png") as source:
        icon = source.convert("RGBA").resize((_CANVAS_SIZE, _CANVAS_SIZE))
    if label:
        font = ImageFont.load_default(140 if len(label) < 3 else 128)  # "99+" has to fit.
        width = min(_CANVAS_SIZE, max(_BADGE_HEIGHT, font.getlength(label) + _BADGE_PADDING))
        left = _CANVAS_SIZE - width
        top = _CANVAS_SIZE - _BADGE_HEIGHT
        pen = ImageDraw.Draw(icon)
        box = (left, top, _CANVAS_SIZE - 1, _CANVAS_SIZE - 1)
        pen.rounded_rectangle(box, _BADGE_RADIUS, fill=_BADGE_COLOR)
        middle = (left + width / 2, top + _BADGE_HEIGHT / 2)
        # Pillow's own font has no bold, and the stroke makes one.
        pen.text(middle, label, "white", font, anchor="mm", stroke_width=5, stroke_fill="white")
    return icon.resize((_ICON_SIZE, _ICON_SIZE), Image.Resampling.LANCZOS)
