"""An Office equation on one line. Run together, its parts would make 1/2 twelve."""

from tidegraph.files.markup import Element

_PATTERNS = {
    "f": "{num}/{den}",
    "sSup": "{e}^{sup}",
    "sSub": "{e}_{sub}",
    "sSubSup": "{e}_{sub}^{sup}",
    "sPre": "_{sub}^{sup} {e}",
    "rad": "{deg}√{e}",
    "limLow": "{e}_{lim}",
    "limUpp": "{e}^{lim}",
}


def formula(element: Element) -> str:
    if element.tag == "t":
        return element.text or ""
    if element.tag in ("del", "moveFrom"):
        return ""
    parts = [(child.tag, formula(child)) for child in element]
    named = dict.fromkeys(("e", "num", "den", "sub", "sup", "deg", "lim"), "") | {
        tag: text if text.isalnum() or not text else f"({text})" for tag, text in parts
    }
    inner = [text for tag, text in parts if tag in ("e", "mr")]
    match element.tag:
        case "f" | "rad":
            return f" {_PATTERNS[element.tag].format(**named | {'deg': named['deg'] and '^' + named['deg']})} "
        case tag if tag in _PATTERNS:
            return _PATTERNS[tag].format(**named) + " "
        case "d":
            between = _sign(element, "sepChr", "|")
            return _sign(element, "begChr", "(") + between.join(inner).strip() + _sign(element, "endChr", ")")
        case "nary":
            limits = "".join(sign + named[tag] for sign, tag in (("_", "sub"), ("^", "sup")) if named[tag])
            return f"{_sign(element, 'chr', '∫')}{limits} {named['e']}"
        case "m" | "eqArr" | "mr":
            return (", " if element.tag == "mr" else "; ").join(inner)
    return "".join(text for _, text in parts)


def _sign(element: Element, name: str, usual: str) -> str:
    stated = element.find(f"{element.tag}Pr/{name}")
    return usual if stated is None else stated.get("val", "")
