"""What formats with styled text share. A reader gives paragraphs and tables as the file has them, in `nodes`.

`writing` then finds what they are for (layout, page furniture, headings, lists) and writes the document's blocks.
"""
