"""The forms that text in an input must have, and what each asks of the person who writes it."""

COLLECTION = r"^[A-Za-z0-9][A-Za-z0-9_.\-]*$"
TEXT = r"^[^\x00]*$"
ONE_LINE = r"^[^\x00-\x1f]*$"
TAG = r"^[^\x00-\x1f,;|]*$"
CIK = r"^[0-9]{10}$"
TICKER = r"^\s*[A-Za-z0-9./\- ]{1,12}\s*$"
CONTACT = r"^[ -~]*[!-~]@[!-~]+\.[!-~][ -~]*$"
URL = r"^https?://\S+$"

IN_WORDS = {
    COLLECTION: "use only the letters A to Z, digits, dots, dashes and underscores, and begin with a letter or digit",
    TEXT: "it has a NUL character, which text cannot hold",
    ONE_LINE: "write it on one line, with no tabs",
    TAG: "write it on one line, with no comma, semicolon or bar",
    CIK: "write up to ten digits, with no separators",
    TICKER: "write up to twelve letters and digits, as in BRK.B",
    CONTACT: "write a company and its e-mail address, without accents",
    URL: "write an address that begins with http:// or https://",
}
