"""A saved e-mail: who wrote to whom, and its text. Attachments are not read."""

import re
from email import message_from_bytes, policy
from email.message import EmailMessage

from tidegraph.documents.blocks.writer import ContentWriter
from tidegraph.documents.content import Document, one_line
from tidegraph.documents.readers.html import write_html
from tidegraph.files.decoding import decode
from tidegraph.schema.errors import Unreadable

_FIELDS = re.compile(r"(?:[\w-]+:.*\n(?:[ \t]+\S.*\n)*)+\n")


def is_mail(head: str) -> bool:
    """Tell a message from a memo that opens with From and To, by the fields that only a mail program writes."""
    fields = _FIELDS.match(head)
    names = set(re.findall(r"^[\w-]+(?=:)", fields[0].lower(), re.MULTILINE)) if fields else set()
    return "from" in names and not names.isdisjoint({"mime-version", "content-type", "message-id"})


def read_mail(data: bytes) -> tuple[Document, list[str]]:
    """Return the message, and the names of its attachments."""
    message = message_from_bytes(data, EmailMessage, policy=policy.default)
    if (body := message.get_body(("plain", "html"))) is None:
        raise Unreadable("it is an e-mail with no text; save its attachments as files")
    try:
        text = body.get_content() if body.get_content_charset() else None
    except LookupError:
        text = None
    if text is None:
        payload = body.get_payload(decode=True)
        text = decode(payload) if isinstance(payload, bytes) else ""
    writer = ContentWriter()
    for field in ("Subject", "From", "To", "Cc"):
        if message[field]:
            writer.paragraph(f"{field}: {message[field]}")
    if body.get_content_subtype() == "html":
        write_html(text, writer)
    else:
        writer.paragraph(text.replace("\r\n", "\n"))
    sent = message["Date"] and message["Date"].datetime
    document = Document(writer.content(), title=one_line(message["Subject"] or ""), dated=sent.date() if sent else None)
    return document, [name for part in message.iter_attachments() if (name := part.get_filename())]
