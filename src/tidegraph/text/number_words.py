"""The numbers that people write as words."""

_WORDS = (
    *("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"),
    *("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
NUMBER_WORDS = {word: n for n, word in enumerate(_WORDS, 1)} | {word: 10 * n for n, word in enumerate(_TENS, 2)}
ORDINALS = {"first": 1, "1st": 1, "second": 2, "2nd": 2, "third": 3, "3rd": 3, "fourth": 4, "4th": 4}
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}


def in_words(number: int) -> str:
    """Spell a number from 1 to 99."""
    if number < 20:
        return _WORDS[number - 1]
    return _TENS[number // 10 - 2] + (f"-{_WORDS[number % 10 - 1]}" if number % 10 else "")


def spelled_number(text: str) -> int | None:
    """Read "three" or "two hundred and forty-one thousand"."""
    total = part = 0
    for word in text.lower().replace("-", " ").replace(",", " ").split():
        if word in NUMBER_WORDS:
            part += NUMBER_WORDS[word]
        elif word == "hundred":
            part *= 100
        elif word in _SCALES:
            total, part = total + part * _SCALES[word], 0
        elif word not in ("and", "zero"):
            return None
    return total + part if text.strip() else None
