"""Images for tests."""

import base64
import io

from PIL import Image


def image(colour="red", size=(60, 40), format="PNG", mode="RGB", **options):
    file = io.BytesIO()
    Image.new("RGB", size, colour).convert(mode).save(file, format, **options)
    return file.getvalue()


def photo_on_its_side():
    """A JPEG of 60 by 40 pixels that is shown as 40 by 60, and that names its camera."""
    exif = Image.Exif()
    exif[0x0112], exif[0x0110] = 6, "Kodiak 7"
    return image("green", format="JPEG", exif=exif)


def saved(folder, name="shot.png", data=None):
    (folder / name).write_bytes(image() if data is None else data)
    return str(folder / name)


def upload(call, data=None, name="shot.png"):
    encoded = base64.b64encode(image() if data is None else data).decode()
    return call("add_picture", data=encoded, name=name)["picture"]


def files_with(folder, data):
    return [file for file in folder.rglob("*") if file.is_file() and data in file.read_bytes()]
