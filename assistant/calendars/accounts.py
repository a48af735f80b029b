"""Signing in to a CalDAV account, and choosing among its calendars."""

from collections.abc import Sequence
from dataclasses import dataclass

from assistant.calendars.fetch import shown
from assistant.errors import AssistantError, FetchError
from assistant.store.sign_ins import SignIn, server_url

PROVIDERS = {"icloud": "https://caldav.icloud.com/", "fastmail": "https://caldav.fastmail.com/"}


@dataclass(frozen=True)
class Account:
    sign_in: SignIn
    calendars: dict[str, str]  # names by URL
    addresses: list[str]

    def named(self, names: Sequence[str]) -> list[str]:
        """The URLs of these calendars."""
        wanted = {name.strip().casefold() for name in names}
        if missing := wanted - {name.casefold() for name in self.calendars.values()}:
            raise AssistantError(
                f"There is no calendar {min(missing)!r}. It has: {', '.join(self.calendars.values())}."
            )
        return [url for url, name in self.calendars.items() if name.casefold() in wanted]


def account_url(server: str) -> str:
    """`server` is a URL, or the name of a provider."""
    return PROVIDERS.get(server.strip().lower()) or server_url(server)


def open_account(server: str, login: str, password: str) -> Account:
    from assistant.calendars.dav import list_calendars

    url = account_url(server)
    if not login.strip():
        raise AssistantError("Give the name or email address that you sign in with.")
    sign_in = SignIn.typed(url, login, password)
    try:
        calendars, addresses = list_calendars(url, sign_in)
    except FetchError as error:
        raise error.of(shown(url)) from None
    if not calendars:
        raise AssistantError(f"{shown(url)} took the sign-in, but the account has no calendar of events.")
    return Account(sign_in, calendars, addresses)
