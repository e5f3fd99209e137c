import { connect } from "../../api.js";
import { h, show } from "../../dom.js";
import { card, later } from "../../parts.js";

export function uploadCard(page) {
  const files = h("input", { type: "file", multiple: true, required: true, "aria-label": "Files" });
  const name = h("input", { value: page.collection, required: true, "aria-label": "Into the collection" });
  const outcome = h("div");

  async function send() {
    const collection = encodeURIComponent(name.value.trim());
    const api = connect(`/collections/${collection}`, page.signal);
    const body = new FormData();
    for (const file of files.files) body.append("files", file);
    const { source } = await api.post("/uploads", body);
    const { id } = await api.post("/workflows/graphRefresh", { sources: [source] });
    page.go(`/c/${collection}/run/${encodeURIComponent(id)}`);
  }

  function onsubmit(event) {
    event.preventDefault();
    show(outcome, later(send, "Uploading"));
  }

  return card("Add files", "13F data sets and filings, fund holdings, reference tables, documents, or zips of them",
    h("form.row", { onsubmit }, files, h("span.muted", {}, "into"), name, h("button.primary", {}, "Build")), outcome);
}
