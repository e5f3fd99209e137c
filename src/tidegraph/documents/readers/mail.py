"""A saved e-mail: who wrote to whom, and its text. Attachments are not read."""

import re
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes, policy
from email.message import EmailMessage, Message

from tidegraph.documents.blocks.writer import ContentWriter
from tidegraph.documents.content import Document, one_line
from tidegraph.documents.readers.html import write_html
from tidegraph.files.decoding import decode
from tidegraph.schema.errors import Unreadable

_LOST_IN_PLAIN_TEXT = re.compile(r"<(?:table|s|del|strike|sup)[\s>]|line-through|vertical-align: ?super", re.IGNORECASE)
_FIELDS = re.compile(r"(?:[\w-]+:.*\n(?:[ \t]+\S.*\n)*)+\n")


def is_mail(head: str) -> bool:
    """Tell a message from a memo that opens with From and To, by the fields that only a mail program writes."""
    fields = _FIELDS.match(head)
    names = set(re.findall(r"^[\w-]+(?=:)", fields[0].lower(), re.MULTILINE)) if fields else set()
    return "from" in names and not names.isdisjoint({"mime-version", "content-type", "message-id"})


def read_mail(data: bytes) -> tuple[Document, list[str]]:
    """Return the message, and the names of its attachments."""
    bodies: list[Message] = []
    try:
        message = message_from_bytes(data, EmailMessage, policy=policy.default)
        attached = list(_sort(message, bodies))
    except RecursionError as error:
        raise Unreadable("it is an e-mail whose parts are nested too deep to be read") from error
    if not bodies:
        raise Unreadable("it is an e-mail with no text; save its attachments as files")
    writer = ContentWriter()
    for field in ("Subject", "From", "To", "Cc"):
        if message[field]:
            writer.paragraph(f"{field}: {message[field]}")
    for body in bodies:
        if body.get_content_subtype() == "html":
            write_html(_text(body), writer)
        else:
            writer.paragraph(_text(body))
    sent = message["Date"] and message["Date"].datetime
    document = Document(writer.content(), title=one_line(message["Subject"] or ""), dated=sent.date() if sent else None)
    return document, attached


def _sort(part: Message, bodies: list[Message]) -> Iterator[str]:
    """Add the parts that are the message's text to `bodies`, and yield the names of the others."""
    kind = part.get_content_type()
    if kind.startswith("multipart/") and part.is_multipart():
        inner = [one for one in part.get_payload() if isinstance(one, Message)]
        for one in [max(inner, key=_rank)] if inner and kind == "multipart/alternative" else inner:
            yield from _sort(one, bodies)
    elif kind in ("text/plain", "text/html") and part.get_content_disposition() != "attachment":
        bodies.append(part)
    else:
        yield part.get_filename() or f"a part of type {kind}"


def _rank(version: Message) -> int:
    """Of a message's versions the plain one is read, unless it is empty or would lose what the HTML one shows."""
    texts = [part for part in version.walk() if part.get_content_type() in ("text/plain", "text/html")]
    if pages := [_text(part) for part in texts if part.get_content_subtype() == "html"]:
        return 3 if any(map(_LOST_IN_PLAIN_TEXT.search, pages)) else 1
    return 2 if any(_text(part).strip() for part in texts) else 0


def _text(part: Message) -> str:
    payload = part.get_payload(decode=True)
    data = payload if isinstance(payload, bytes) else b""
    with suppress(LookupError, ValueError):
        if charset := part.get_content_charset():
            return data.decode(charset, "replace").replace("\r\n", "\n")
    return decode(data) if data else ""
