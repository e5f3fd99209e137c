"""The cover pages of a Schedule 13D or 13G in text or HTML, as all were filed until December 2024.

The form fixes the wording of each row and nothing else. So the page is reduced to its words, and a value is what stands
between one row's wording and the next. A value that could be read in two ways is refused.
"""

import re
from dataclasses import dataclass
from datetime import date

from lxml import etree

from tidegraph.ownership.identifiers import check_digit
from tidegraph.schema.errors import Unreadable
from tidegraph.text.spellings import us_date


def _wording(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace(" ", r"\s*"), re.IGNORECASE)


_HTML = re.compile(r"(?i)<(?:html|body|div|p|td|font|br)[\s>/]")
_BLOCKS = {"p", "div", "tr", "td", "th", "br", "hr", "li", "table", "center", "pre", "h1", "h2", "h3", "h4", "h5", "h6"}
_RAISED = re.compile(r"(?i)vertical-align\s*:\s*(super|top|text-top|\d)|position\s*:\s*relative")
_NOTE_MARK = re.compile(r"[\s(\[]*(\d\d?|[a-z*†‡]+)([\s,)(\][]+\d\d?)*[\s)\]]*")
_DRAWING = re.compile(r"(?i)</?(?:page|table|caption|s|c|fn|f\d+)>|[-=_*~]{3,}|[_|¦│─┃━\u200b\ufeff]")

_PERSON = _wording(
    r"names?(?: \(s\))? (?:and [\w.\s]{5,50}?)?of (?:the )?(?:reporting|filing) (?:persons?|entity)(?: \(s\))?"
)
_AFTER_PERSON = _wording(r"check (?:the )?appropriate|member of a group|sec use only|citizenship|aggregated? amount")
_TAX_WORDING = _wording(
    r"(?:and |or |/ )?(?:S\.? S\.? (?:or|/) )?\bI\.? R\.? S\.?(?![a-z]) (?:identification|ident\.?|I\.?D\.?)? "
    r"(?:n(?:o|umber)\.?\(?s?\b\)?\.?|#)? (?:of (?:the )?above (?:persons?(?:\(s\))?)?)?"
    r"|[(\[] (?:entities only|voluntary|see instructions) [)\]]"
    r"|\b(?:EIN|tax I\.?D\.?(?: no\.)?)\W*(?=\d)|\b\d\d-\d{7}\b|\b\d{9}\b"
)
# A row's number may stand between any two lines of its wording.
_AMOUNT = _wording(
    r"aggregated? (?:amount|number) (?:of shares )?(?:of )?#beneficially #owned"
    r"(?: #by #(?:each |the )?(?:of the )?#(?:reporting )?#persons?(?:\(s\))?)?".replace("#", r"(?:(?:9|11)\.? )?")
)
_PERCENT = _wording(
    r"percent(?:age)? of (?:the )?class(?: represented(?: by)?(?: the)?(?: amount)?)?"
    r"(?: (?:in|on|of) (?:row|item|box|line) (?:\( \d\d? \)|(?:9|11)(?![\d%]|\.\d)))?"
)
_PERCENT_ROW = _wording("percent of class represented by amount in row")
_POWERS = [
    _wording(f"{kind} {power} power") for power in ("voting", "disposit(?:ive|ion)") for kind in ("sole", "shared")
]
_NEXT_ROW = _wording(
    r"\bcheck (?:the )?(?:box|if|here)|percent(?:age)? of (?:the )?class|types? of reporting|aggregated? amount"
    r"|(?:sole|shared) (?:voting|disposit\w+) power|number of shares as to"
)
_MARGIN = re.compile(r"(?i)\b(number|of|shares|beneficially|owned|by|each|reporting|person|with)\b:?")
# Some large filers give only each row's number.
_BARE_ROWS = _wording(
    r"item 1: reporting person\W+(?P<name>.{2,200}?) item \d:.{0,400}?item 9:(?P<shares>.{1,200}?)"
    r"(?:item 10:.{0,80}?)?item 11:(?P<percent>.{1,80}?)(?:item 12|$)".replace(".", r"[\s\S]")
)

_ASIDE = re.compile(r"\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\]|[*†‡¹²³⁴]+|/\d/")
_COUNT = r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?"
_STARTS_WITH_COUNT = re.compile(rf"(?i)(?:approximately|up to|an aggregate of)?\s*({_COUNT})(?![\d%]|[,.]\d| %)(.*)")
_NOTHING = re.compile(r"(?i)(none|nil|zero|- ?0 ?-)(?!\w)")
_EXPLANATION = re.compile(
    r"(?i)\b(includ|exclud|consist|compris|represent|of which|see\b|note\b|footnote|based|par value|as of|assum|refer"
    r"|pursuant|issuable|cusip|page\b|beneficial ownership)|\$"
)
_SEE_ROW = re.compile(r"(?i)(?:see|same as) (?:response to )?(?:row|line|box) (\d\d?)(?: above)?\.?")
_SEE_ITEM_4 = re.compile(r"(?i)\W*see (?:response to )?item 4\b")
_ITEM_4 = _wording(r"\(a\)\.? amount beneficially owned")

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"(?i)\b(?:{_MONTH}\s*{_DAY}\s*[,.]?\s*\d{{4}}|{_DAY}[\s-]+{_MONTH}[\s,-]+\d{{4}}"
    r"|\d\d?([-/.])\d\d?\1(?:\d{4}|\d\d)|\d{4}-\d\d-\d\d)\b"
)
_ISSUER = _wording(r"name of (?:the )?(?:issuer|subject company)")
_CLASS = _wording(r"title of (?:class of securities|class|securities)")
_EVENT = _wording(
    r"dates? of (?:the )?events?(?: (?:which|that) requires?| requiring)?"
    r"(?: the)?(?: filing)?(?: of)?(?: this)?(?: statement)?"
)
_CUSIP = _wording(r"CUSIP(?: / [A-Z]{4})? (?:numbers?|nos?\b\.?|#)?(?: of class of securities)?")
_CODE = re.compile(r"(?i)(?<![\w-])[0-9A-Z]\d[0-9A-Z][ -]?[0-9A-Z]{3}[ -]?[0-9A-Z]{2}(?:[ -]?\d)?(?![\w-])")
_TITLE = _wording(r"schedule 13 ([DG])( / A\b)?")
_AMENDMENT = _wording(r"amendment (?:no\.?|number|#):? 0*[1-9]")
_SIGNED = _wording(r"true,? complete,? and correct")
_EXHIBIT = re.compile(r"(?im)^exhibit\b")
# The facing page starts a filing, after at most a few lines of addresses. Prose about the form comes to it later.
_TITLE_WITHIN, _FACING_PAGE, _LONGEST_VALUE = 1500, 6000, 600


@dataclass(frozen=True)
class ReportingPerson:
    name: str | None
    shares: float
    percent: float | None


@dataclass(frozen=True)
class CoverPages:
    form: str | None
    issuer: str | None
    title: str | None
    cusip: str | None
    event: date | None
    signed: date | None
    persons: list[ReportingPerson]


def is_schedule(head: str) -> bool:
    """Tell a schedule that was saved without its submission from prose about one."""
    if not re.search(r"(?i)13\W{0,2}[DG]", head) or not re.search(r"(?i)issuer", head):
        return False
    facing = _words(head)[:_FACING_PAGE]
    captions = sum(bool(caption.search(facing)) for caption in (_ISSUER, _CLASS, _CUSIP, _EVENT, _PERSON))
    return bool(_TITLE.search(facing[:_TITLE_WITHIN])) and captions >= 4


def read_cover_pages(document: str) -> CoverPages:
    """Raises `Unreadable`, with what could not be read."""
    text = _words(document)
    first_person = _PERSON.search(text) or _BARE_ROWS.search(text)
    facing = text[: min(first_person.start() if first_person else _FACING_PAGE, _FACING_PAGE)]
    title, signature = _TITLE.search(facing), _SIGNED.search(text)
    amended = title and (title[2] or _AMENDMENT.search(facing))
    return CoverPages(
        form=f"SCHEDULE 13{title[1].upper()}{'/A' if amended else ''}" if title else None,
        issuer=next(iter(_beside(_ISSUER, facing)), None),
        title=next(iter(_beside(_CLASS, facing)), None),
        cusip=_cusip(facing, text),
        event=_first_date(" ".join(_beside(_EVENT, facing))),
        signed=_first_date(text[signature.end() :][:_LONGEST_VALUE]) if signature else None,
        persons=_persons(text),
    )


def _words(document: str) -> str:
    """Return a line for each line, paragraph or cell, with no rules, boxes or raised marks of footnotes."""
    if _HTML.search(document):
        parser = etree.HTMLParser(encoding="utf-8", no_network=True, remove_comments=True, huge_tree=True)
        page = etree.fromstring(document.encode(errors="replace"), parser)
        if page is None:
            return ""
        etree.strip_elements(page, "style", "script", "title", with_tail=False)
        fixed = {inner for block in page.iter("pre") for inner in block.iter()}
        for element in list(page.iter(etree.Element)):
            is_raised = element.tag == "sup" or (
                element.tag not in _BLOCKS and _RAISED.search(element.get("style", ""))
            )
            said = "".join(map(str, element.itertext())) if is_raised else ""
            if _NOTE_MARK.fullmatch(said) and (element.tag == "sup" or not said.strip().isalpha()):
                element[:], element.text = [], ""
            edge = "\n" if element.tag in _BLOCKS else ""
            inside, after = element.text or "", element.tail or ""
            element.text = edge + (inside if element in fixed else inside.replace("\n", " "))
            element.tail = edge + (after if element.getparent() in fixed else after.replace("\n", " "))
        document = "".join(map(str, page.itertext()))
    plain = _DRAWING.sub(" ", re.sub("[‐‑‒–—−]", "-", document).replace("&nbsp;", " ").replace("&amp;", "&"))
    return "\n".join(" ".join(words) for line in plain.split("\n") if (words := line.split()))


def _beside(caption: re.Pattern[str], facing: str) -> list[str]:
    """Return the value of a caption. One in brackets stands under its value, and any other before it."""
    if not (found := caption.search(facing)):
        return []
    before, after = facing[: found.start()].rstrip(), facing[found.end() :]
    if before.endswith("("):
        value = before.rstrip("( \n").rpartition("\n")[2]
    elif after.lstrip(" ").startswith("\n") and _captions_are_below(facing):
        value = before.rpartition("\n")[2]
    else:
        value = after.lstrip(": \n").partition("\n")[0]
    is_blank = any(other.search(value) for other in (_ISSUER, _CLASS, _CUSIP, _EVENT)) and caption is not _CUSIP
    return [] if is_blank or not value else [value[:300]]


def _captions_are_below(facing: str) -> bool:
    """With neither brackets nor colons, the CUSIP shows on which side of its caption a value stands."""
    caption = _CUSIP.search(facing)
    return bool(caption and _CODE.fullmatch(facing[: caption.start()].rstrip("( \n").rpartition("\n")[2]))


def _cusip(facing: str, text: str) -> str | None:
    """Return the facing page's or, failing that, the one that heads the other pages. A sound one comes first."""
    near = [*_beside(_CUSIP, facing), *(text[at.end() :][:40].lstrip(":#. \n") for at in _CUSIP.finditer(text))]
    found = [_CODE.search(near[0]) if near else None, *map(_CODE.match, near[1:])]
    codes = [re.sub("[ -]", "", match[0]).upper() for match in found if match]
    codes = [code for code in codes if sum(map(str.isdigit, code)) > 3]
    # Another class has a sound CUSIP too, so only a respelling of the first can take its place.
    sound = (code for code in codes if code[8:] == check_digit(code) and code[6:8] == codes[0][6:8])
    return next(sound, codes[0] if codes else None)


def _first_date(text: str) -> date | None:
    found = _DATE.search(text)
    return us_date(re.sub(r"\s+", " ", found[0])) if found else None


def _persons(text: str) -> list[ReportingPerson]:
    # The exhibits of a schedule may quote earlier ones.
    signature = _SIGNED.search(text)
    exhibit = _EXHIBIT.search(text, signature.end()) if signature else None
    if exhibit and _AMOUNT.search(text, 0, exhibit.start()):
        text = text[: exhibit.start()]
    # The instructions that some filers leave in, and the row that follows the amount, repeat its wording.
    amounts = [
        at
        for at in _AMOUNT.finditer(text)
        if not re.search(r"(?i)\b(the|an)\s*$", text[max(at.start() - 6, 0) : at.start()])
        and not re.match(r"(?i)\W*etc\b", text[at.end() : at.end() + 8])
    ]
    starts = [0, *(at.end() for at in amounts)]
    ends = [*(at.start() for at in amounts[1:]), len(text)]
    persons = [
        _person(text[start : at.start()], text[at.end() : end], is_alone=len(amounts) == 1)
        for start, at, end in zip(starts, amounts, ends, strict=False)
        # Past the cover pages, an item may repeat the wording with no person's name above it.
        if not start or _PERSON.search(text, start, at.start()) or _POWERS[0].search(text, start, at.start())
    ]
    persons = persons or [
        ReportingPerson(_flat(row["name"]), _required(row["shares"], _flat(row["name"])), _percent(row["percent"]))
        for row in _BARE_ROWS.finditer(text)
    ]
    if not persons:
        raise Unreadable("no cover page with an aggregate amount was found in it")
    if len(_PERCENT_ROW.findall(text)) > len(persons):
        raise Unreadable("one of its cover pages has no row for the aggregate amount")
    named = {(person.name, person.shares) for person in persons if person.name}
    if len(named) > len(dict(named)):
        raise Unreadable("it gives one person different amounts on two cover pages, as for two classes")
    return persons


def _person(above: str, below: str, *, is_alone: bool) -> ReportingPerson:
    """Read one cover page, given what stands above and below the wording of its aggregate amount."""
    labels = list(_PERSON.finditer(above))
    name = _name(above[labels[-1].end() :]) if labels else None
    cell = _cell(below)
    if (row := _SEE_ROW.fullmatch(_flat(_ASIDE.sub(" ", cell)))) and (stated := _power(above, int(row[1]))):
        cell = stated
    label = _PERCENT.search(below[: 2 * _LONGEST_VALUE])
    # Item 4 of a 13G repeats the figures. With several persons it has no one layout, so only a sole person's is used.
    if is_alone and _SEE_ITEM_4.match(_flat(cell)) and (item := _ITEM_4.search(below)):
        cell, label = _cell(below[item.end() :]), _PERCENT.search(below, item.end())
    return ReportingPerson(name, _required(cell, name), _percent(_cell(below[label.end() :])) if label else None)


def _name(text: str) -> str | None:
    end = _AFTER_PERSON.search(text)
    lines = _TAX_WORDING.sub("\n", text[: end.start() if end else _LONGEST_VALUE]).split("\n")
    names = (
        re.sub(r"^[\s:.,;/-]*(\(?1[.)]+\s)?|\(\s*[\"“].*|\(\d?\)|\s\(?2[.)]*$|[\s:,;*(-]+$", "", line) for line in lines
    )
    return next((name.strip()[:300] for name in names if re.search(r"[^\W\d]{2}", name)), None)


def _cell(text: str) -> str:
    """Return what stands before the next row, without that row's number."""
    end = _NEXT_ROW.search(text, 0, _LONGEST_VALUE)
    cell = text[: end.start() if end else _LONGEST_VALUE]
    return (
        re.sub(r"(?i)(?<=\s)(?:item |row )?\(?(?:[6-9]|1[0-4])[\s.):]*(\[.?\]|[ox☐☒¨])?\s*$", "", cell) if end else cell
    )


def _power(page: str, row: int) -> str | None:
    """Return the row of voting or dispositive power that the amount refers to. A 13D has two more rows above them."""
    at = row - (7 if re.search(r"(?i)source\s+of\s+funds", page) else 5)
    labels = list(_POWERS[at].finditer(page)) if 0 <= at < len(_POWERS) else []
    return _MARGIN.sub(" ", _cell(page[labels[-1].end() :] + " aggregate amount")) if labels else None


def _required(cell: str, name: str | None) -> float:
    # Where a row's number is centred in its box, it follows the wording.
    said = re.sub(r"^[\s:.=]*(?:(?:9|11)\.?\s+(?=[\d-]|(?i:none)))?", "", _flat(_ASIDE.sub(" ", cell)))
    said = re.sub(rf"(?i)^as of {_DATE.pattern.removeprefix('(?i)')}[\s,:]*", "", said)
    if _NOTHING.match(said):
        return 0.0
    count = _STARTS_WITH_COUNT.fullmatch(said.lstrip("- "))
    # A second count is another class, or a second person, unless it explains the first. Short numbers mark notes.
    rest = _EXPLANATION.split(count[2])[0] if count else ""
    is_row_number = count and count[1] in ("9", "11") and not re.match(r"(?i)\s*shares", count[2])
    if not count or is_row_number or re.search(r"\d{3}", rest):
        whose = f" of {name}" if name else ""
        raise Unreadable(f"the aggregate amount{whose} is not one number: {_flat(cell)[:80]!r}")
    return float(count[1].replace(",", ""))


def _percent(cell: str) -> float | None:
    said = _flat(_ASIDE.sub(" ", cell)).lstrip(":. " if not re.match(r"[\s:]*\.\d", cell) else ": ")
    said = re.sub(r"^(?:11|13)\.?\s+(?=[\d.-]|(?i:none))", "", said)
    if _NOTHING.match(said):
        return 0.0
    figure = r"(\d{1,3}(?:[.,]\d+)?|\.\d+)"
    found = re.match(rf"(?i)(?:approx\w*\.?|about|up to|~)?\s*{figure}\s*(?:%|percent)", said)
    found = found or re.fullmatch(r"(\d{1,3}\.\d+|0)", said)
    percent = float(found[1].replace(",", ".")) if found else None
    return percent if percent is not None and percent <= 100 else None


def _flat(text: str) -> str:
    return " ".join(text.split())
