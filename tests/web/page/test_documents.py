import io
import re
from zipfile import ZipFile

import pytest
from playwright.async_api import expect

from tests.documents import drawn
from tests.web.page.using import PHONE, ask, card, check_manners, exported, saved, table
from tests.web.test_documents import build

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
BOOK = b"cusip,date,shares,value\n037833100,2024-03-31,100,17000\n"


def zipped(name, data):
    with ZipFile(archive := io.BytesIO(), "w") as members:
        members.writestr(name, data)
    return archive.getvalue()


@pytest.fixture(scope="module")
async def shelf(http, service):
    """The name of a collection of made-up files. Each test changes only files that no other looks at."""
    files = {"notes.md": NOTES, "a.txt": b"Mara Quill keeps the lighthouse.", "a.zip": zipped("b.txt", "Gulls nest.")}
    await build(http, service, "shelf", [("files", file) for file in files.items()])
    return "shelf"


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
    is_phone = page.viewport_size == PHONE
    files = {"2023/a.pdf": REPORT, "2024/a.pdf": MEMO, "2024/a (1).pdf": MEMO, "cut.pdf": REPORT[:60]}
    for name, data in (files | {".DS_Store": b"\0\1", "2023/Thumbs.db": b"\0\1", ".git/HEAD": b"main"}).items():
        (path := tmp_path / "port" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    await page.goto(f"/c/{collection}")
    await page.get_by_label("Choose a folder").set_input_files(tmp_path / "port")
    await button(page, "Upload").click()
    await expect(page.get_by_role("alertdialog")).to_contain_text("2024/a (1).pdf is the same as port/2024/a.pdf")
    await button(page, "Leave it out").click()
    await expect(page.get_by_text("Added 2 documents.")).to_be_visible()
    await expect(page.get_by_text("This collection is empty")).to_have_count(0)
    await expect(page.get_by_text("Passed over 1 system file: port/2023/Thumbs.db.")).to_be_visible()
    rejected = table(page, "Rejected files").locator("tbody td")
    await expect(rejected).to_have_text(["port/cut.pdf", "It is a damaged PDF, or one that is cut short."])
    assert [row["File"] for row in await exported(page, "Documents")] == ["port/2023/a.pdf", "port/2024/a.pdf"]
    if is_phone:
        await check_manners(page)

    panel = await open_citation(page, collection, "How many passengers were on the Selwyn route in 2023?")
    answer = page.url
    await expect(panel.locator("tr mark")).to_have_text(["Selwyn", "46,298", "41,007"])
    await expect(panel.locator("tr mark").first).to_be_in_viewport()
    if is_phone:
        await button(panel, "Original page").click()
    picture, mark = panel.get_by_role("img", name="Page 2 of a.pdf"), panel.locator(".leaf i")
    await expect(mark).to_be_in_viewport()
    whole, marked = await picture.bounding_box(), await mark.bounding_box()
    assert (marked["y"] + marked["height"] / 2 - whole["y"]) / whole["height"] * 792 == pytest.approx(342, abs=3)
    await button(panel, "Zoom in").click()
    assert (await picture.bounding_box())["width"] > 1.4 * whole["width"]
    if not is_phone:  # Only there does the panel show the text and the page at once.
        await check_manners(page)
    await page.route("**/pages/1?*", lambda _: None)
    async with page.expect_request("**/pages/1?*"):
        await button(panel, "Previous page").click()
    async with page.expect_event("requestfailed", lambda request: "/pages/1?" in request.url):
        await button(panel, "Next page").dblclick()
    await page.unroute_all()
    await expect(panel.get_by_role("img", name="Page 3 of a.pdf")).to_be_visible()
    await expect(mark).to_have_count(0)

    await panel.get_by_role("link", name="Read the whole document").click()
    await expect(page.locator("article .within").first).to_be_in_viewport()
    assert (await saved(page, button(page, "Download"))).read_bytes() == REPORT
    if is_phone:
        await check_manners(page)
    await button(page, "Remove a.pdf").click()
    await expect(page.get_by_role("alertdialog")).to_contain_text("port/2023/a.pdf")
    await button(page.get_by_role("alertdialog"), "Remove").click()
    await expect(page.get_by_text("Removed a.pdf (port/2023/a.pdf).")).to_be_in_viewport()
    await expect(table(page, "Documents").locator("tbody tr")).to_have_text([re.compile("port/2024/a.pdf")])

    await page.goto(answer)
    await page.locator("button.citation").first.click()
    await expect(panel.get_by_text("The document has been removed since")).to_be_in_viewport()
    await expect(panel.locator("tr mark")).to_have_text(["Selwyn", "46,298", "41,007"])
    await expect(panel.get_by_role("link")).to_have_count(0)


async def test_a_document_is_read_corrected_and_replaced(page, shelf):
    await page.goto(f"/c/{shelf}/documents")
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
    await button(panel, "Replace").click()
    await expect(text).to_contain_text("smoked herring")
    await expect(page.get_by_text("Selwyn Shipping · 2024-03-04")).to_be_visible()
    await button(page, "Show the original of page 1").click()
    await expect(panel.get_by_role("img")).to_be_visible()


async def test_a_quotation_shows_what_its_markdown_means(page):
    await page.goto("/")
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


async def test_a_source_is_marked_only_with_what_cites_it(page):
    one, two = "[Data: Sources (1)]", "[Data: Sources (2), Entities (1)]"
    text = (
        "Fares rose 12.5 percent. The ferry sails at dawn. It earned 46,298.\n\n| Route | Boats |\n|-|-|\n| East | 3 |"
    )
    cases = {
        f"Fares rose {one}. Rents rose 12.5 percent {two}.": [],
        f"Rents rose 12.5 percent. It earned 46,298 {one}.": ["46,298"],
        f"It earned 46,298. {one} Rents rose 12.5 percent.": ["46,298"],
        f"Rents rose 12.5 percent {two} and it earned 46,298 {one}.": ["46,298"],
        f"By its report {two} {one}, it earned 46,298. Rents rose 12.5 percent.": ["46,298"],
        f"“The ferry sails at dawn” {two}. Fares rose 12.5 percent {one}.": ["12.5"],
        f"“The ferry sails at dawn. It earned” {one} “Fares rose 12.5” {two}": ["The ferry sails at dawn. It earned"],
        f"| East | 3 | {two} |\n| Fares | 12.5 | {one} |": ["12.5"],
        f"| East | 3 | {one} |\n| Fares | 12.5 | {two} |": ["East", "3"],
        f"Rents rose 12.5 percent.\n\n| Earned | 46,298 |\n\nSource: {one}": ["46,298"],
    }
    script = """async ([text, answers]) => {
        const { citing } = await import("/static/views/documents/citing.js");
        const { quotation } = await import("/static/views/documents/quotation.js");
        return answers.map((answer) => quotation(text, citing(answer, { type: "Sources", number: 1 })))
            .map((quoted) => [...quoted.querySelectorAll("mark")].map((mark) => mark.textContent));
    }"""
    await page.goto("/")
    assert dict(zip(cases, await page.evaluate(script, [text, list(cases)]), strict=True)) == cases


async def test_an_upload_says_what_failed_takes_an_option_and_asks_before_it_replaces(page, http, shelf):
    asked = await http.post(f"/collections/{shelf}/query", json={"question": "Who keeps the lighthouse?"})
    await page.goto(f"/c/{shelf}/documents")
    question = page.get_by_role("alertdialog")
    await upload(page, {"book.csv": BOOK, "a.zip": zipped("b.txt", REPORT[:60])})
    await expect(question).to_contain_text("The collection has documents from a.zip")
    await button(question, "Replace").click()
    await expect(page.get_by_text("Nothing was loaded.")).to_be_visible()
    await expect(table(page, "Rejected files").locator("tbody tr")).to_contain_text(["or give the CIK", "a.zip/b.txt"])

    dropped = await page.evaluate_handle(
        """(files) => {
            const data = new DataTransfer();
            for (const [name, text] of Object.entries(files)) data.items.add(new File([text], name));
            return data;
        }""",
        {"book.csv": BOOK.decode(), "a.txt": "The lighthouse is closed."},
    )
    await card(page, "Add files").locator(".drop").dispatch_event("drop", {"dataTransfer": dropped})
    await page.get_by_text("Options for tables").click()
    await page.get_by_label("CIK").fill("1067983")
    await button(page, "Upload").click()
    await expect(question).to_contain_text("The collection has documents from a.txt")
    await button(question, "Replace").click()
    await expect(page.get_by_text("Added 1 data source. Replaced 1 document.")).to_be_visible()

    await page.goto(f"/c/{shelf}/answer/{asked.json()['data']['explanation_id']}")
    await page.locator("button.citation").first.click()
    await expect(page.get_by_role("dialog")).to_contain_text("has been replaced since")
    await expect(page.get_by_role("dialog").locator("blockquote mark")).to_contain_text("Mara Quill")


@pytest.mark.slow
async def test_a_model_is_paid_only_after_its_estimate(page, serve_http, model_service, stand_in, created, collection):
    async with serve_http(model_service.client) as http:
        await page.goto(f"{http.origin}/c/{collection}")
        shown = await page.evaluate_handle(
            """() => {
                const texts = [];
                const keep = () => texts.push(document.body.textContent);
                new MutationObserver(keep).observe(document.body, { childList: true, subtree: true });
                return texts;
            }"""
        )
        await upload(page, {"a.txt": b"Mara Quill keeps the lighthouse."})
        question = page.get_by_role("alertdialog", name="Estimated cost")
        await expect(question).to_contain_text(re.compile(r"about \d+ calls? and [\d,]+ tokens"))
        await button(question, "Cancel").click()
        await button(page, "Upload").click()
        await expect(question).to_be_visible()
        so_far = "".join(await shown.json_value())
        assert "If you leave this page now, nothing is changed" in so_far and "It carries on" not in so_far
        assert not stand_in.log
        await button(question, "Go on").click()
        await expect(page.get_by_text("Added 1 document.")).to_be_visible()
        await expect(page.get_by_role("link", name="Show the overview")).to_be_visible()
        assert stand_in.log


@pytest.mark.slow
async def test_a_passage_of_an_imported_index_opens_in_its_document(page, service, shared, collection):
    await service.run("graphBuild", collection=collection, sources=[str(shared / "data/corpora/msgraphrag_dulce")])
    panel = await open_citation(
        page, collection, 'Who said "I assume, Agent Mercer, you\'re not having second thoughts"?'
    )
    await expect(panel.locator(".within").first).to_be_attached()
    await expect(panel.get_by_role("link", name="Read the whole document")).to_be_visible()
