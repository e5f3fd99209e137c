"""Made-up PDFs, drawn piece by piece. Places are in points from the top left of a page of 612 by 792."""

_FONTS = {"R": "Helvetica", "B": "Helvetica-Bold"}


def text(x, y, words, size=10, font="R", before=""):
    shown = words.replace("\\", "\\\\").replace("(", "\\(").replace(")", "\\)")
    return f"q BT {before} /{font} {size} Tf {x} {792 - y} Td ({shown}) Tj ET Q\n"


def lines(x, y, *rows, step=12, **style):
    return "".join(text(x, y + n * step, row, **style) for n, row in enumerate(rows))


def cells(y, places, *row, **style):
    return "".join(text(x, y, cell, **style) for x, cell in zip(places, row, strict=True) if cell)


def rule(x, y, width):
    return f"q 0.5 w {x} {792 - y} m {x + width} {792 - y} l S Q\n"


def box(x, y, width, height, grey=0):
    return f"q {grey} g {x} {792 - y - height} {width} {height} re f Q\n"


def document(*pages, page="", catalog="", objects=()):
    """`page` and `catalog` are further entries. `objects` are numbered from 100."""
    fonts = " ".join(
        f"/{key} << /Type /Font /Subtype /Type1 /BaseFont /{name} /Encoding /WinAnsiEncoding >>"
        for key, name in _FONTS.items()
    )
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    own = [f"<< /Type /Catalog /Pages 2 0 R {catalog} >>", f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>"]
    for n, drawn in enumerate(pages):
        resources = f"/MediaBox [0 0 612 792] /Resources << /Font << {fonts} >> >>"
        own += [
            f"<< /Type /Page /Parent 2 0 R {resources} {page} /Contents {4 + 2 * n} 0 R >>",
            f"<< /Length {len(drawn)} >>\nstream\n{drawn}\nendstream",
        ]
    body = "".join(f"{n} 0 obj\n{value}\nendobj\n" for n, value in (*enumerate(own, 1), *enumerate(objects, 100)))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF\n".encode("cp1252")
