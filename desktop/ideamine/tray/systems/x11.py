"""What GTK does not offer on X11: a global key grab, and whether there is a tray."""

import os
import select
import threading
from contextlib import closing
from itertools import product

from Xlib import XK, X
from Xlib.display import Display
from Xlib.error import BadAccess, CatchError, ConnectionClosedError, DisplayError

from ideamine.base.hotkeys import FUNCTION_KEYS, Hotkey
from ideamine.tray.systems.system import TAKEN, Release, Unavailable, Work

_MASKS = {"ctrl": X.ControlMask, "shift": X.ShiftMask, "alt": X.Mod1Mask, "super": X.Mod4Mask}
# Where a layout has no Latin letters, the key is the one that bears the letter on a US keyboard.
_US_KEYCODES = {
    key: first + position
    for first, row in ((10, "1234567890"), (24, "qwertyuiop"), (38, "asdfghjkl"), (52, "zxcvbnm"))
    for position, key in enumerate(row)
}


def has_tray() -> bool:
    """Returns whether a panel offers the older, XEmbed kind of tray."""
    try:
        with closing(Display()) as display:
            selection = display.intern_atom(f"_NET_SYSTEM_TRAY_S{display.get_default_screen()}")
            return bool(display.get_selection_owner(selection))
    except DisplayError:
        return False


def grab(hotkey: Hotkey, on_press: Work) -> Release:
    """Grabs the hotkey on a connection of its own. Closing that ends the grab."""
    try:
        display = Display()
    except DisplayError:
        raise Unavailable("The X server cannot be reached.") from None
    try:
        _grab_in_every_lock_state(display, hotkey)
    except Unavailable:
        display.close()
        raise
    # Closing the pipe wakes the listening thread from its `select`.
    read_end, write_end = os.pipe()
    thread = threading.Thread(
        target=_listen, args=(display, read_end, on_press), name="hotkey", daemon=True
    )
    thread.start()

    def release() -> None:
        os.close(write_end)
        thread.join()

    return release


def _grab_in_every_lock_state(display: Display, hotkey: Hotkey) -> None:
    name = hotkey.key.upper() if hotkey.key in FUNCTION_KEYS else hotkey.key
    keycode = display.keysym_to_keycode(XK.string_to_keysym(name)) or _US_KEYCODES.get(name)
    if not keycode:
        raise Unavailable(f"This keyboard has no {name} key.")
    held = sum(_MASKS[modifier] for modifier in hotkey.modifiers)
    root = display.screen().root
    refusal = CatchError(BadAccess)
    # X matches modifiers exactly, so each combination of locks, off or on, needs its own grab.
    off_or_on = [(0, mask) for mask in _lock_masks(display)]
    for locks in product(*off_or_on):
        root.grab_key(keycode, held | sum(locks), False, X.GrabModeAsync, X.GrabModeAsync, refusal)
    display.sync()
    if refusal.get_error():
        raise Unavailable(TAKEN)


def _lock_masks(display: Display) -> set[int]:
    """Returns the masks of Caps Lock, Num Lock and Scroll Lock, which X counts as modifiers."""
    lock_keycodes = {
        display.keysym_to_keycode(XK.string_to_keysym(name)) for name in ("Num_Lock", "Scroll_Lock")
    }
    lock_keycodes.discard(0)  # Stands for a key that the keyboard lacks.
    masks = {X.LockMask}
    for bit, keycodes in enumerate(display.get_modifier_mapping()):
        if lock_keycodes.intersection(keycodes):
            masks.add(1 << bit)
    return masks


def _listen(display: Display, stop_pipe: int, on_press: Work) -> None:
    """Calls `on_press` for each press, until the other end of `stop_pipe` is closed."""
    last_release = None
    try:
        while True:
            while display.pending_events():
                event = display.next_event()
                if event.type == X.KeyRelease:
                    last_release = event.time
                # A held key repeats as a release and a press at the same instant.
                elif event.type == X.KeyPress and event.time != last_release:
                    on_press()
            readable, _, _ = select.select([display.fileno(), stop_pipe], [], [])
            if stop_pipe in readable:
                display.close()
                return
    except ConnectionClosedError:
        return  # The session has ended.
    finally:
        os.close(stop_pipe)
