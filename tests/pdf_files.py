"""Writes small PDF files."""


def pdf(*pages, catalog="", page_entries="", resources=""):
    """Each page is a list of (x, y from the top, size, text), or of path operators."""
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        "",
        "<</Type/Font/Subtype/Type1/BaseFont/Courier>>",
    ]
    for page in pages:
        text = "BT /F {2} Tf {0} {4} Td ({3}) Tj ET".format
        stream = "\n".join(
            own if isinstance(own, str) else text(*own, 800 - own[1]) for own in page
        )
        objects.append(f"<</Length {len(stream)}>>stream\n{stream}\nendstream")
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]{page_entries}"
            f"/Resources<</Font<</F 3 0 R>>{resources}>>/Contents {len(objects)} 0 R>>"
        )
    kids = " ".join(f"{5 + 2 * n} 0 R" for n in range(len(pages)))
    objects[1] = f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"
    objects.append("<</Type/OCG/Name(Draft)>>")
    body = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()
