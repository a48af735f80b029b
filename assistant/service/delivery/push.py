"""Pushing an alert to a phone, a mailbox or a webhook, through Apprise."""

import logging
import re
from functools import partial
from typing import TYPE_CHECKING, Any

from assistant.alerts.alert import Alert
from assistant.errors import AssistantError
from assistant.processes import run_in_child

if TYPE_CHECKING:
    from apprise import NotifyBase

PUSH_TIMEOUT_S = 40

# In a chat service these would call a whole channel, and anyone can write the title of an invitation.
_MENTION = re.compile(r"(@)(?=(?:everyone|here|channel|all|room)\b)|(<)(?=[@!#])", re.IGNORECASE)


def push_service(url: str) -> "NotifyBase":
    """Checks the URL and contacts nobody."""
    from apprise import Apprise, AppriseAsset

    logging.getLogger("apprise").propagate = False
    # With no image URLs, the phone is not sent to a third party for an icon.
    images: dict[str, Any] = {"image_url_mask": "", "image_url_logo": ""}
    # Under a time limit of Apprise's, every push would wait for one small pool of threads. Sockets keep their own.
    asset = AppriseAsset(app_id="wherenext", app_desc="wherenext", app_url="", service_timeout=0, **images)
    service = Apprise.instantiate(url, asset=asset)
    if service is None and url.lower().startswith(("http://", "https://")):
        raise AssistantError("For a webhook of your own, write jsons:// in place of https://, or json:// for http://.")
    if service is None:
        raise AssistantError("Apprise does not understand this URL. Check it against Apprise's manual.")
    return service


def is_webhook(service: "NotifyBase") -> bool:
    """JSON, form or XML. Only these are told whose alert it is."""
    return hasattr(service, "payload_extras")


def send_from_child(url: str, alert: Alert) -> None:
    """Apprise's plugins would add 30 MB to a service that pushes twice a day."""
    run_in_child("Apprise", partial(send, url, alert), timeout_s=PUSH_TIMEOUT_S)


def send(url: str, alert: Alert) -> None:
    from apprise import Apprise, NotifyFormat

    service = push_service(url)
    if is_webhook(service):
        vars(service)["payload_extras"].update(id=alert.id, kind=alert.kind, user=alert.user)
    title, text = (_MENTION.sub("\\g<0>\u200b", words) for words in (alert.title, alert.text))
    result = Apprise(service).notify(text, title, body_format=NotifyFormat.TEXT)
    if not result:
        status = re.search(r"error=(\d{3})\b", " ".join(entry.message for entry in result.logs()))
        if status:
            raise AssistantError(f"The server answered with status {status[1]}. Check its URL.")
        raise AssistantError("The server could not be reached, or refused the alert. Check the network and its URL.")
