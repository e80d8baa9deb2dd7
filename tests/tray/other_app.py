"""A GTK app that offers an image file in one of these ways.

- `copy` puts its picture on the clipboard, and `copy-file` the file, as a file manager does.
- `copy-cells` puts text there with a picture of it, as a spreadsheet does.
- `drag` opens a window to drag the file from.
"""

import sys
from pathlib import Path

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import Gdk, GdkPixbuf, Gtk  # noqa: E402

how, file = sys.argv[1:]
uris = [Path(file).as_uri()]
window = Gtk.Window(title="files")
if how == "copy":
    Gtk.Clipboard.get(Gdk.SELECTION_CLIPBOARD).set_image(GdkPixbuf.Pixbuf.new_from_file(file))
elif how.startswith("copy-"):
    is_file = how == "copy-file"

    def give(_widget, data, *_):
        if not (data.set_uris(uris) or data.set_text(file if is_file else "Q3 41", -1)):
            data.set(data.get_target(), 8, Path(file).read_bytes())

    window.realize()
    for target in ("text/uri-list" if is_file else "image/png", "UTF8_STRING"):
        Gtk.selection_add_target(window, Gdk.SELECTION_CLIPBOARD, Gdk.Atom.intern(target, False), 0)
    window.connect("selection-get", give)
    Gtk.selection_owner_set(window, Gdk.SELECTION_CLIPBOARD, Gdk.CURRENT_TIME)
else:
    source = Gtk.Button(label=Path(file).name)
    source.drag_source_set(Gdk.ModifierType.BUTTON1_MASK, [], Gdk.DragAction.COPY)
    source.drag_source_add_uri_targets()
    source.connect("drag-data-get", lambda _widget, _context, data, *_: data.set_uris(uris))
    window.add(source)
    window.move(0, 800)
    window.show_all()
Gdk.Display.get_default().sync()
print("ready", flush=True)
Gtk.main()
