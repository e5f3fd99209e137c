"""The numbers of a list's items, as they are shown."""

from tidegraph.text.number_words import in_words

_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)
_LARGEST_ROMAN = 3999
_ORDINAL_ENDS = {
    **{"one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth"},
    **{"nine": "ninth", "twelve": "twelfth", "y": "ieth", "": "th"},
}
_NOTE_SIGNS = "*†‡§"


def numeral(number: int, style: str) -> str:
    """`style` is one of Word's, or `lowerAlpha` or `upperAlpha`: after z, Word counts aa, bb and a browser aa, ab."""
    if style == "decimalZero":
        return f"{number:02}"
    if not 0 < number <= _LARGEST_ROMAN:
        return str(number)
    if style.startswith("upper"):
        return numeral(number, style.replace("upper", "lower")).upper()
    match style:
        case "lowerRoman":
            value, letters = next(pair for pair in _ROMAN if pair[0] <= number)
            return letters + (numeral(number - value, style) if number > value else "")
        case "lowerLetter":
            return chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
        case "lowerAlpha":
            return (numeral((number - 1) // 26, style) if number > 26 else "") + chr(ord("a") + (number - 1) % 26)
        case "chicago":
            return _NOTE_SIGNS[(number - 1) % 4] * ((number + 3) // 4)
        case "ordinal":
            ending = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
            return f"{number}{ending}"
        case "cardinalText" if number < 100:
            return in_words(number).capitalize()
        case "ordinalText" if number < 100:
            words = in_words(number)
            end = next(end for end in _ORDINAL_ENDS if words.endswith(end))
            return (words.removesuffix(end) + _ORDINAL_ENDS[end]).capitalize()
    return str(number)


def whole_number(text: str | None, default: int = 0) -> int:
    """Read an attribute that should be a number of a few digits."""
    try:
        return int(text) if text and len(text) < 12 else default
    except ValueError:
        return default
