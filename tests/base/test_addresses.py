import pytest

from ideamine.base import addresses
from ideamine.base.errors import InvalidInput

STORED = "https://me:p%40ss@example.org/ideas/"


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        (STORED, "https://***@example.org/ideas/"),
        ("https://a-token@example.org", "https://***@example.org"),
        ("https://me:p@ss@example.org:8443/a", "https://***@example.org:8443/a"),
        ("https://me:p/s?s#@example.org/a", "https://***@example.org/a"),
        ("me:pass@example.org/a", "***@example.org/a"),
        ("https://example.org/a?token=abc", "https://example.org/a?***"),
        ("https://example.org/dav/aB3dE5gH7jK9mN1pQ2/a", "https://example.org/dav/***/a"),
        ("http://[::1]:8080/@me/ideas", "http://[::1]:8080/@me/ideas"),
        ("http://example.org:8080/@me/ideas", "http://example.org:8080/@me/ideas"),
        ("", ""),
    ],
)
def test_an_address_is_shown_without_its_secrets(address, shown):
    assert addresses.redact_url(address) == shown


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("https://***@example.org/ideas/", STORED),
        ("https://***@example.org/other/", "https://me:p%40ss@example.org/other/"),
        ("https://you:new@example.org/ideas/", "https://you:new@example.org/ideas/"),
        ("https://example.org/ideas/", "https://example.org/ideas/"),
    ],
)
def test_an_edited_address_keeps_its_hidden_password(typed, meant):
    assert addresses.restore_redacted(typed, STORED) == meant


@pytest.mark.parametrize(
    "typed",
    ["https://***@example.com/ideas/", "http://***@example.org/", "https://me:***@example.org/"],
)
def test_a_hidden_password_is_neither_stored_nor_given_to_another_server(typed):
    with pytest.raises(InvalidInput, match="in full"):
        addresses.restore_redacted(typed, STORED)
