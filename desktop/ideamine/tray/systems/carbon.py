"""The global hotkey on macOS. Carbon's is the one that needs no accessibility permission."""

import ctypes
from ctypes import POINTER, byref, c_int32, c_uint32, c_ulong, c_void_p

from ideamine.base.hotkeys import FUNCTION_KEYS, Hotkey
from ideamine.tray.systems.system import TAKEN, Release, Unavailable, Work

_MODIFIERS = {"super": 0x100, "shift": 0x200, "alt": 0x800, "ctrl": 0x1000}
# Key codes name places on a US keyboard. A dot stands for a key that cannot be a hotkey.
_BY_CODE = "asdfhgzxcv.bqweryt123465.97.80.ou.ip.lj.k....nm"
_F1_TO_F10 = (122, 120, 99, 118, 96, 97, 98, 100, 101, 109)
_F11_TO_F20 = (103, 111, 105, 107, 113, 106, 64, 79, 80, 90)
_KEY_CODES = {
    "space": 49,
    **{key: code for code, key in enumerate(_BY_CODE)},
    **dict(zip(FUNCTION_KEYS, _F1_TO_F10 + _F11_TO_F20, strict=False)),
}
_KEYBOARD_EVENTS = int.from_bytes(b"keyb")  # kEventClassKeyboard
_HOTKEY_PRESSED = 5  # kEventHotKeyPressed
_EXCLUSIVE = 1  # kEventHotKeyExclusive
_ALREADY_TAKEN = -9878  # eventHotKeyExistsErr

_Handler = ctypes.CFUNCTYPE(c_int32, c_void_p, c_void_p, c_void_p)


class _EventType(ctypes.Structure):
    _fields_ = (("event_class", c_uint32), ("kind", c_uint32))


class _HotkeyId(ctypes.Structure):
    _fields_ = (("signature", c_uint32), ("number", c_uint32))


def grab(hotkey: Hotkey, on_press: Work) -> Release:
    """Registers the hotkey. Call this, and what it returns, on the main thread."""
    if hotkey.key not in _KEY_CODES:
        raise Unavailable(f"macOS has no {hotkey.key.upper()} key.")
    carbon = _load()
    target = carbon.GetApplicationEventTarget()
    registration = c_void_p()
    status = carbon.RegisterEventHotKey(
        _KEY_CODES[hotkey.key],
        sum(_MODIFIERS[name] for name in hotkey.modifiers),
        _HotkeyId(int.from_bytes(b"idea"), 1),
        target,
        _EXCLUSIVE,
        byref(registration),
    )
    if status == _ALREADY_TAKEN:
        raise Unavailable(TAKEN)
    if status:
        raise Unavailable(f"macOS refused it ({status}).")

    def pressed(*_: object) -> int:
        on_press()
        return 0

    handler = _Handler(pressed)
    event_type = _EventType(_KEYBOARD_EVENTS, _HOTKEY_PRESSED)
    installation = c_void_p()
    carbon.InstallEventHandler(target, handler, 1, byref(event_type), None, byref(installation))

    # Carbon holds only the handler's address, so this keeps the object alive.
    def release(_handler: object = handler) -> None:
        carbon.UnregisterEventHotKey(registration)
        carbon.RemoveEventHandler(installation)

    return release


def _load() -> ctypes.CDLL:
    """Loads Carbon, and declares the types that ctypes would otherwise take for C ints."""
    carbon = ctypes.CDLL("/System/Library/Frameworks/Carbon.framework/Carbon")
    result = POINTER(c_void_p)
    carbon.GetApplicationEventTarget.restype = c_void_p
    carbon.RegisterEventHotKey.argtypes = (
        c_uint32,
        c_uint32,
        _HotkeyId,
        c_void_p,
        c_uint32,
        result,
    )
    carbon.InstallEventHandler.argtypes = (c_void_p, _Handler, c_ulong, c_void_p, c_void_p, result)
    return carbon
