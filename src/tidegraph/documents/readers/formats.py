"""Tell from a file's first bytes which document reader, if any, can take it."""

import re
from typing import Literal

from tidegraph.files.markup import root_name
from tidegraph.files.tables import TEXT_COLUMNS

Format = Literal["pdf", "docx", "pptx", "spreadsheet", "edgar", "schedule", "html", "json", "table", "text"]

_JSON_TEXT = re.compile(rf'"(?:{"|".join(TEXT_COLUMNS)})"\s*:\s*"', re.IGNORECASE)
_JSON_START = re.compile(r'(?:\[\s*)?\{\s*"')
_HTML = re.compile(r"<(?:!doctype\s+html|html|head|body|div|p|h[1-6]|table|article|section)[\s>]", re.IGNORECASE)
_END_TAG = re.compile(r"</[a-z]+[1-6]?>", re.IGNORECASE)
_MARKDOWN = re.compile(r"^(?:#{1,6} +\S|```|\|? *:?-{3,}:? *\|)|\]\(https?://", re.MULTILINE)
_AS_TYPED = re.compile(r"<(pre|script|style|textarea|code)\b.*?(?:</\1|\Z)", re.IGNORECASE | re.DOTALL)
_MARKDOWN_SUFFIXES, _HTML_SUFFIXES = (".md", ".markdown", ".mdx", ".rmd", ".qmd"), (".html", ".htm", ".xhtml")
_SCHEDULE = re.compile(r"<(?:\w+:)?submissionType>\s*SCHEDULE 13D", re.IGNORECASE)


def sniff_text(head: str, name: str = "") -> Format | None:
    """Return the format of a decoded file that is no table, or None if it is data that holds no prose.

    Its name counts only between Markdown and a piece of HTML, since either may hold the other.
    """
    head = head.lstrip("\ufeff \t\r\n")
    if re.search(r"^<(?:SEC-DOCUMENT|SEC-HEADER|SUBMISSION|DOCUMENT)>", head[:2000], re.MULTILINE):
        return "edgar"
    name = name.lower()
    is_page = root_name(head) in ("html", "head", "body") or head[:14].lower() == "<!doctype html"
    if not is_page and head.startswith("<") and name.endswith(_MARKDOWN_SUFFIXES):
        return "text"
    if name.endswith(_HTML_SUFFIXES) and not head.startswith(("<?xml", "{", "[")) and _END_TAG.search(head):
        return "html"
    if head.startswith("<"):
        if _SCHEDULE.search(head):
            return "schedule"
        if _HTML.search(head):
            is_markdown = not is_page and not name.endswith(_HTML_SUFFIXES) and _has_markdown(head)
            return "text" if is_markdown else "html"
        if head.startswith("<?xml"):
            return None
    if _JSON_START.match(head):
        return "json" if _JSON_TEXT.search(head) else None
    return "text"


def _has_markdown(head: str) -> bool:
    return bool(_MARKDOWN.search(_AS_TYPED.sub("", head)))
