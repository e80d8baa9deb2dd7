"""What `config` accepts, refuses and warns of, and what it can undo."""

import json

import pytest

from ideamine.base.errors import Conflict, InvalidInput
from ideamine.base.hotkeys import Hotkey

PAGE = {"source": "web"}

NATURAL = [
    ("search_threshold", "10%", "0.1"),
    ("search_threshold", "100 %", "1"),
    ("group_threshold", "0,45", "0.45"),
    ("daily_cap", " $5 ", "5"),
    ("daily_cap", "2,50 USD", "2.50"),
    ("night_budget", "$1,000", "1000"),
    ("assumed_price", "$3 / $15", "3/15"),
    ("build_timeout", "7.5 hours", "450"),
    ("build_timeout", "7.5", "7.5"),
    ("build_timeout", "1h 30m", "90"),
    ("model_timeout", "5 min", "300"),
    ("hot_days", "2 weeks", "14"),
    ("warm_days", "1 year", "365"),
    ("night_hours", "10 p.m. until 6:30 am", "22:00-06:30"),
    ("night_hours", "midnight to 7", "00:00-07:00"),
    ("hotkey", "Ctrl-Shift-Space", "ctrl+shift+space"),
    ("hotkey", "win alt i", "alt+super+i"),
    ("hotkey", "F9", "f9"),
    ("vault", '"~/My notes"', "~/My notes"),
    ("memory_exclude", '"~/a" | "~/b c"', "~/a|~/b c"),
    ("serve_hosts", "Ideas.Example.com;10.0.0.5:4332 nas", "ideas.example.com, 10.0.0.5:4332, nas"),
    ("research_hosts", "[fd00::1]:8080", "[fd00::1]:8080"),
    ("serve_address", "localhost", "127.0.0.1"),
    ("searxng_url", "'http://[::1]:8080/s'", "http://[::1]:8080/s"),
    ("embed_model", "OFF", "off"),
    ("ask_model", "Opus", "opus"),
]

WRONG = [
    ("serve_hosts", "https://ideas.example.com/", "such as ideas.example.com,"),
    ("serve_hosts", "a.example, http://b.example", "such as b.example,"),
    ("serve_hosts", "*.example.com", "host's name"),
    ("serve_hosts", "nas:99999", "port from 1"),
    ("serve_hosts", "0.0.0.0", "any machine"),
    ("research_hosts", "10.0.0.256", "host's name"),
    ("publish_url", "https://https://example.com", "only once"),
    ("publish_url", "https://:80", "host's name"),
    ("memstate_url", "http://localhost:80a", "port from 1"),
    ("hot_days", "31", "raise warm_days first"),
    ("warm_days", "6", "lower hot_days first"),
    ("hot_days", "3 m", "number of days"),
    ("model_timeout", "500 ms", "give seconds"),
    ("build_timeout", "2 days", "give minutes"),
    ("search_threshold", "10", "percentage"),
    ("daily_cap", "€5", "US dollars"),
    ("daily_cap", "5$5", "US dollars"),
    ("build_budget", "$0.00", "more than 0"),
    ("night_hours", "22am-7", "two times"),
    ("memory_exclude", "~/work, ~/private", "between the folders"),
    ("claude_bin", "claude --verbose", "no options"),
    ("claude_bin", "~", "is a folder"),
    ("embed_model", "http://localhost:11434", "model's name"),
    ("threlmark", "localhost:3000", "starts with http"),
    ("mirror", "https://example.com/notes", "no web address"),
    ("serve_address", "224.0.0.1", "of this machine"),
    *(
        ("hotkey", key, "typing or editing")
        for key in "ctrl+c ctrl+z ctrl+1 ctrl+space ctrl+shift+v cmd+c alt+f alt+f4 f2".split()
    ),
]


def stored(machine):
    return json.loads(machine.home.settings.path.read_bytes())


def warning(machine, key):
    return machine.call("config", key=key)["settings"][0]["warning"]


def test_natural_spellings_are_stored_in_one_form(machine):
    for key, typed, value in NATURAL:
        machine.call("config", key=key, value=typed)
        assert stored(machine)[key] == value
        assert machine.call("config", key=key)["message"] == value


def test_wrong_values_are_refused_and_change_nothing(machine):
    machine.call("config", key="theme", value="dark")
    file = machine.home.settings.path
    (file.parent / "index.html").write_text("<h1>Shop</h1>")
    on_disk = [
        ("vault", str(file), "is a file"),
        ("publish_dir", str(file / "site"), "is a file"),
        ("publish_dir", str(file.parent), "is not ours"),
    ]
    for key, typed, advice in WRONG + on_disk:
        with pytest.raises(InvalidInput, match=f"not valid for {key}: .*{advice}"):
            machine.call("config", key=key, value=typed)
    assert stored(machine) == {"theme": "dark"}


@pytest.mark.parametrize(
    ("key", "platforms"),
    [("ctrl+alt+q", ["win32"]), ("alt+shift+e", ["darwin"]), ("cmd+i", ["darwin"])],
)
def test_keys_that_type_on_one_system_are_refused_there(key, platforms):
    hotkey = Hotkey.parse(key)
    everywhere = ("linux", "win32", "darwin")
    assert [each for each in everywhere if hotkey.takes_an_everyday_key(each)] == platforms


def test_neither_a_reset_nor_an_undo_leaves_hot_longer_than_cold(machine):
    undo = machine.call("config", key="warm_days", value="90")["undo"]
    machine.call("config", key="hot_days", value="60")
    with pytest.raises(InvalidInput, match=r'"Cold after": .* lower "Hot for" first'):
        machine.call("config", key="warm_days", value="", caller=PAGE)
    with pytest.raises(Conflict, match="hot for 60 days and cold after 30"):
        machine.call("reverse", undo=undo)


def test_what_an_earlier_release_stored_stops_nothing_and_is_pointed_out(machine):
    earlier = {
        "hotkey": "ctrl+c",
        "serve_hosts": "https://ideas.example.com",
        "hot_days": "60",
        "memory_exclude": "~/work, ~/private",
        "rclone_bin": "rclone --verbose",
        "searxng_url": "https://ann:pa/ss@example.com",
        "threlmark": "localhost:3000",
    }
    machine.home.create()
    machine.home.settings.path.write_text(json.dumps(earlier))
    assert machine.add("still works")["id"] == 1
    assert machine.call("status")["problems"] == []
    assert all("should be changed" in warning(machine, key) for key in earlier)
    machine.call("config", key="theme", value="dark")
    assert stored(machine) == {**earlier, "theme": "dark"}


def test_a_value_that_waits_for_another_is_stored_with_a_warning(machine):
    assert "one of Claude's" in machine.call("config", key="ask_runner", value="ollama")["message"]
    machine.call("config", key="ask_model", value="llama3:8b")
    assert warning(machine, "ask_model") is None
    for key, value, words in [
        ("rclone_bin", "no-such-program", "No program"),
        ("vault", "~/unplugged", "no folder"),
        ("summaries", "on", "while memory is off"),
        ("serve_address", "0.0.0.0", "until serve_hosts is set"),
    ]:
        assert words in machine.call("config", key=key, value=value)["message"]
        assert stored(machine)[key] == value


def test_an_undo_brings_back_a_password_and_thresholds_once_and_never_over_a_later_change(machine):
    before = {"embed_url": "http://me:swordfish@localhost:9/v1", "search_threshold": "0.5"}
    machine.app.settings.store(before)
    reply = machine.call("config", key="embed_url", value="")
    assert (stored(machine), "swordfish" in str(reply)) == ({}, False)
    assert "search_threshold is the model's own again" in reply["message"]
    machine.call("reverse", undo=reply["undo"])
    assert stored(machine) == before
    machine.call("config", key="embed_url", value="")
    machine.call("reverse", undo=reply["undo"])
    assert stored(machine) == {}

    undo = machine.call("config", key="theme", value="dark")["undo"]
    machine.call("config", key="theme", value="light")
    with pytest.raises(Conflict, match="changed again"):
        machine.call("reverse", undo=undo)
