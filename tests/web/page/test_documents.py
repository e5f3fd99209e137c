import re

import pytest
from playwright.async_api import expect

from tests.documents import drawn
from tests.web.page.using import ask, card, check_manners, exported, saved, table

PLACES = (72, 300, 400)
REPORT = drawn.document(
    drawn.lines(72, 100, "Mara Quill keeps the lighthouse at Port Selwyn, and has done so for many years."),
    drawn.text(72, 300, "Passengers on each ferry route", font="B")
    + drawn.cells(330, PLACES, "Route", "2023", "2022", font="B")
    + drawn.cells(345, PLACES, "Selwyn", "46,298", "41,007")
    + drawn.cells(360, PLACES, "Quarry", "12,554", "13,920")
    + drawn.cells(375, PLACES, "Northgate", "8,101", "7,644"),
    drawn.lines(72, 100, "The Harbour Board met twice, and nothing was decided."),
)
MEMO = drawn.document(drawn.lines(72, 100, "Tobias Venn pays his rent in smoked herring, by the barrel."))
NOTES = rb"""# The **ferry** notes

Tobias Venn sails the *old* ferry to [Port Selwyn](https://example.com/port) for 2*3*4 \*coins\*.

- First `stop`
- Second stop

## Boats

| Route | Boats |
|---|---|
| Selwyn | **3** |
| Quarry \| East | <b>7</b> |
"""


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def in_memory(files):
    return [{"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in files.items()]


async def upload(page, files):
    await page.get_by_label("Choose files").set_input_files(in_memory(files))
    await button(page, "Upload").click()


async def open_citation(page, collection, question):
    await page.goto(f"/c/{collection}/ask")
    await ask(page, question)
    await page.locator("button.citation").first.click()
    return page.get_by_role("dialog")


async def test_a_folder_is_uploaded_a_figure_checked_on_its_page_and_its_document_removed(
    page, any_width, created, collection, tmp_path
):
    files = {"2023/a.pdf": REPORT, "2024/a.pdf": MEMO, "cut.pdf": REPORT[:60]}
    for name, data in (files | {".DS_Store": b"\0\1", "2023/Thumbs.db": b"\0\1", ".git/HEAD": b"main"}).items():
        (path := tmp_path / "port" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    await page.goto(f"/c/{collection}/documents")
    await page.get_by_label("Choose a folder").set_input_files(tmp_path / "port")
    await button(page, "Upload").click()
    await expect(page.get_by_text("Added 2 documents.")).to_be_visible()
    rejected = table(page, "Rejected files").locator("tbody td")
    await expect(rejected).to_have_text(["port/cut.pdf", "It is a damaged PDF, or one that is cut short."])
    assert [row["File"] for row in await exported(page, "Documents")] == ["port/2023/a.pdf", "port/2024/a.pdf"]
    await check_manners(page)

    panel = await open_citation(page, collection, "How many passengers were on the Selwyn route in 2023?")
    answer = page.url
    await expect(panel.locator("tr mark")).to_have_text(["Selwyn", "46,298", "41,007"])
    await expect(panel.locator("tr mark").first).to_be_in_viewport()
    if await button(panel, "Original page").is_visible():
        await button(panel, "Original page").click()
    picture, mark = panel.get_by_role("img", name="Page 2 of a.pdf"), panel.locator(".leaf i")
    await expect(mark).to_be_in_viewport()
    whole, marked = await picture.bounding_box(), await mark.bounding_box()
    assert (marked["y"] + marked["height"] / 2 - whole["y"]) / whole["height"] * 792 == pytest.approx(342, abs=3)
    await button(panel, "Zoom in").click()
    assert (await picture.bounding_box())["width"] > 1.4 * whole["width"]
    await check_manners(page)
    await button(panel, "Next page").click()
    await expect(panel.get_by_role("img", name="Page 3 of a.pdf")).to_be_visible()
    await expect(mark).to_have_count(0)

    await panel.get_by_role("link", name="Read the whole document").click()
    await expect(page.locator("article .within").first).to_be_in_viewport()
    assert (await saved(page, button(page, "Download"))).read_bytes() == REPORT
    await check_manners(page)
    await button(page, "Remove a.pdf").click()
    await button(page.get_by_role("alertdialog"), "Remove").click()
    await expect(page.get_by_text("Removed a.pdf.")).to_be_visible()
    await expect(table(page, "Documents").locator("tbody tr")).to_have_text([re.compile("port/2024/a.pdf")])

    await page.goto(answer)
    await page.locator("button.citation").first.click()
    await expect(panel).to_contain_text("The document has been removed since")
    await expect(panel.locator("tr mark")).to_have_text(["Selwyn", "46,298", "41,007"])
    await expect(panel.get_by_role("link")).to_have_count(0)


async def test_a_document_is_read_corrected_and_replaced(page, service, collection, tmp_path):
    (tmp_path / "notes.md").write_bytes(NOTES)
    await service.run("graphBuild", collection=collection, sources=[str(tmp_path / "notes.md")])
    await page.goto(f"/c/{collection}/documents")
    await page.get_by_role("link", name="The ferry notes").click()
    text = page.get_by_role("article")
    await expect(text.get_by_role("heading")).to_have_text(["The ferry notes", "Boats"])
    await expect(text.locator("p")).to_have_text("Tobias Venn sails the old ferry to Port Selwyn for 2*3*4 *coins*.")
    await expect(text.get_by_role("listitem")).to_have_text(["• First stop", "• Second stop"])
    await expect(text.locator("td")).to_have_text(["Selwyn", "3", "Quarry | East", "<b>7</b>"])
    await page.get_by_label("Find in the document").fill("the OLD ferry")
    await expect(text.locator("mark")).to_have_text(["the ", "old", " ferry"])
    await page.get_by_label("Find in the document").fill("selwyn")
    await page.keyboard.press("Enter")
    await expect(text.locator("td mark.current")).to_have_text("Selwyn")
    await expect(page.get_by_text("2 of 2")).to_be_visible()

    await button(page, "Correct The ferry notes").click()
    panel = page.get_by_role("dialog")
    await panel.get_by_label("Company").fill("Selwyn Shipping")
    await panel.get_by_label("Date").fill("2024-03-04")
    await panel.get_by_label("Period").fill("soon")
    await button(panel, "Save").click()
    await expect(panel.get_by_role("alert")).to_contain_text("is not a fiscal period")
    await check_manners(page)
    await panel.get_by_label("Period").clear()
    await button(panel, "Save").click()
    await expect(page.get_by_text("Selwyn Shipping · 2024-03-04")).to_be_visible()

    await page.get_by_role("button", name="Replace").click()
    await panel.get_by_label("New file").set_input_files(in_memory({"other.pdf": MEMO}))
    await check_manners(page)
    await button(panel, "Replace").click()
    await expect(text).to_contain_text("smoked herring")
    await expect(page.get_by_text("Selwyn Shipping · 2024-03-04")).to_be_visible()
    await button(page, "Show the original of page 1").click()
    await expect(panel.get_by_role("img")).to_be_visible()


async def test_a_quotation_shows_what_its_markdown_means(page, harbour):
    await page.goto(f"/c/{harbour}/documents")
    script = """async ([text, answer]) => {
        const { quotation, fromQuote } = await import("/static/views/documents/quotation.js");
        const marks = [...quotation(text, answer).querySelectorAll("mark")].map((mark) => mark.textContent);
        return [marks.join(""), fromQuote(text, answer), fromQuote(text, "")];
    }"""
    marked, cut, whole = await page.evaluate(script, [NOTES.decode(), r"“sails the \*old\* ferry” [Data: Sources (1)]"])
    rest = (
        "sails the old ferry to Port Selwyn for 2*3*4 *coins*. • First stop • Second stop "
        "Boats Route · Boats Selwyn · 3 Quarry | East · <b>7</b>"
    )
    assert (marked, cut, whole) == ("sails the old ferry", f"…{rest}", f"The ferry notes Tobias Venn {rest}")
    literal = r"Sign here: ______ on \\server\share, for snake_case_name, #1 and 5 * 3 at >5%."
    assert await page.evaluate(script, [literal, ""]) == ["", literal, literal]
    assert (await page.evaluate(script, ["Sales were 146,298 and 46,298.", "It was $46,298."]))[:2] == [
        "46,298",
        "…46,298.",
    ]


@pytest.mark.slow
async def test_an_upload_says_what_failed_takes_an_option_and_asks_before_it_replaces(page, created, collection):
    await page.goto(f"/c/{collection}")
    await upload(page, {"book.csv": b"cusip,date,shares,value\n037833100,2024-03-31,100,17000\n"})
    await expect(page.get_by_text("Nothing was loaded.")).to_be_visible()
    await expect(table(page, "Rejected files")).to_contain_text("or give the CIK")
    await page.get_by_text("Options, for files").click()
    await page.get_by_label("CIK").fill("1067983")
    await check_manners(page)
    await button(page, "Upload").click()
    await page.get_by_role("link", name="Show the overview").click()
    await expect(page.get_by_text("This collection is empty")).to_have_count(0)

    await page.goto(f"/c/{collection}/documents")
    dropped = await page.evaluate_handle(
        """() => {
            const data = new DataTransfer();
            data.items.add(new File(["Mara Quill keeps the lighthouse at Port Selwyn."], "a.txt"));
            return data;
        }"""
    )
    await card(page, "Add files").locator(".drop").dispatch_event("drop", {"dataTransfer": dropped})
    await button(page, "Upload").click()
    await expect(page.get_by_text("Added 1 document.")).to_be_visible()
    panel = await open_citation(page, collection, "Who keeps the lighthouse?")
    await expect(panel.locator("mark").first).to_be_visible()
    answer = page.url

    await page.goto(f"/c/{collection}/documents")
    await upload(page, {"a.txt": b"The lighthouse is closed."})
    await expect(page.get_by_role("alertdialog")).to_contain_text("The collection has documents from a.txt")
    await button(page.get_by_role("alertdialog"), "Replace").click()
    await expect(page.get_by_text("Replaced 1 file.")).to_be_visible()
    await page.goto(answer)
    await page.locator("button.citation").first.click()
    await expect(panel).to_contain_text("has been replaced since")
    await expect(panel.locator("blockquote")).to_contain_text("Mara Quill")


@pytest.mark.slow
async def test_a_model_is_paid_only_after_its_estimate(page, serve_http, model_service, stand_in, created, collection):
    async with serve_http(model_service.client) as http:
        await page.goto(f"{http.origin}/c/{collection}/documents")
        await upload(page, {"a.txt": b"Mara Quill keeps the lighthouse at Port Selwyn for Tobias Venn."})
        question = page.get_by_role("alertdialog", name="Estimated cost")
        await expect(question).to_contain_text(re.compile(r"about \d+ calls? and [\d,]+ tokens"))
        await button(question, "Cancel").click()
        assert not stand_in.log
        await button(page, "Upload").click()
        await button(question, "Go on").click()
        await expect(page.get_by_text("Added 1 document.")).to_be_visible()
        assert stand_in.log


@pytest.mark.slow
async def test_a_passage_of_an_imported_index_opens_in_its_document(page, service, shared, collection):
    await service.run("graphBuild", collection=collection, sources=[str(shared / "data/corpora/msgraphrag_dulce")])
    panel = await open_citation(
        page, collection, 'Who said "I assume, Agent Mercer, you\'re not having second thoughts"?'
    )
    await expect(panel.locator(".within").first).to_be_attached()
    await expect(panel.get_by_role("link", name="Read the whole document")).to_be_visible()
