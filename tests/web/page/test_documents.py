import pytest
from playwright.async_api import expect

from tests.web.page.using import ask, card


async def test_from_an_upload_to_a_cited_answer_about_the_carol(page, shared, created, collection):
    stave = min((shared / "data/corpora/christmas_carol/staves").iterdir())
    files = {stave.name: stave.read_bytes(), "noise.bin": bytes(range(256)) * 9}
    await page.goto(f"/c/{collection}")
    await expect(page.get_by_text("This collection is empty")).to_be_visible()
    uploads = [{"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in files.items()]
    await page.get_by_label("Files").set_input_files(uploads)
    await page.get_by_role("button", name="Build").click()
    await expect(card(page, "Rejected files")).to_contain_text("noise.bin")

    await page.get_by_role("link", name="Ask").click()
    await ask(page, "Who was Scrooge's partner?")
    await card(page, "Answer").locator(".citation").first.click()
    await expect(page.get_by_role("dialog").locator("blockquote mark").first).to_be_visible()


@pytest.mark.slow
async def test_a_quoted_row_and_its_passage_are_shown_as_tables(page, load, collection):
    text = b"Boats on each route:\n\n| Route | Boats |\n|---|---|\n| Selwyn | 3 |\n| Quarry | <b>7</b> |\n"
    await load(collection, {"ferries.md": text})
    await page.goto(f"/c/{collection}/ask")
    await ask(page, "How many boats are on the Selwyn route?")
    await expect(card(page, "Answer").locator("th").first).to_have_text("Route")
    await card(page, "Answer").locator("td .citation").first.click()
    passage = page.get_by_role("dialog").locator("blockquote").first
    await expect(passage.locator("th")).to_have_text(["Route", "Boats"])
    await expect(passage.locator("tbody tr").first.locator("mark")).to_have_text(["Selwyn", "3"])
