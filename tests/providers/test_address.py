import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugloom.providers.address import candidates, is_loopback
from plugloom.providers.errors import ProviderError


@pytest.mark.parametrize(
    "typed",
    [
        "localhost:1234",
        "1234",
        ":1234",
        "http://localhost:1234/",
        "HTTP://LocalHost:1234/V1/",
        "http:/localhost:1234/v1/v1",
        "http//localhost:1234//v1",
        "  <http://localhost:1234/v1/chat/completions>\r\n",
        '"http://localhost:1234/v1/models?x=1#top",',
        "“http://localhost:1234/v1/messages”",
        "\ufeffhttp://localhost:1234/v1/responses\u200b",
        "http://localhost：1234/api/tags",
        "http://localhost:1234/api/v0/models.",
    ],
)
def test_an_address_as_typed_or_pasted(typed):
    assert candidates(typed)[0] == "http://localhost:1234/v1"


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("0.0.0.0:8000", "http://127.0.0.1:8000/v1"),
        ("http://[::]:8000", "http://[::1]:8000/v1"),
        ("gpu-box", "http://gpu-box/v1"),
        ("studio.local", "http://studio.local/v1"),
        ("models.example.com", "https://models.example.com/v1"),
        ("models.example.com:8443/api", "https://models.example.com:8443/api/v1"),
        ("https://example.com/api/paas/v4/", "https://example.com/api/paas/v4"),
        ("https://example.com/anthropic/v1/messages", "https://example.com/anthropic/v1"),
    ],
)
def test_the_likely_scheme_and_path(typed, first):
    assert candidates(typed)[0] == first


@pytest.mark.parametrize("typed", ["", "http://", "ftp://box", "box:99999", "box:port", "a b", "http://me:SECRET@box"])
def test_what_is_no_address_is_refused_without_being_quoted(typed):
    with pytest.raises(ProviderError) as refusal:
        candidates(typed)
    assert "SECRET" not in str(refusal.value)


@given(st.text() | st.text("htps:/.[]@%1a", max_size=20))
def test_any_text_gives_addresses_or_a_clear_error(typed):
    try:
        assert all(url.startswith(("http://", "https://")) for url in candidates(typed))
    except ProviderError as error:
        assert error.cause == "bad-input"


def test_only_loopback_is_local():
    assert all(map(is_loopback, ["http://localhost:1/v1", "http://127.0.0.2/v1", "http://[::1]:1/v1"]))
    assert not any(map(is_loopback, ["http://localhost.example.com/v1", "http://192.0.2.1/v1"]))
