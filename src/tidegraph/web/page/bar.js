// The top of every view: where to go, a name to look for, and which collection.
import { h, show } from "./dom.js";
import { choice } from "./parts.js";

const TABS = [["Overview", ""], ["Ask", "ask", "answer"], ["Communities", "communities"], ["Runs", "runs", "run"]];
const TYPING_PAUSE_MS = 150;

export function bar(page, collections) {
  const brand = h("a.brand", { href: "/" }, h("img", { src: "/static/logo.svg", alt: "", width: 26 }), "Tidegraph");
  if (!collections.length) return brand;
  const known = collections.includes(page.collection);
  const options = (known ? collections : [page.collection, ...collections]).map((name) => [name, name]);
  const tab = ([title, ...views]) =>
    h("a", { href: page.href(views[0] ? [views[0]] : []), "aria-current": location.pathname !== "/docs" && views.includes(page.view) && "page" }, title);
  return [
    brand,
    h("nav", {}, known && TABS.map(tab), h("a", { href: "/docs", "aria-current": location.pathname === "/docs" && "page" }, "API")),
    known && finder(page),
    choice("Collection", options, page.collection, (name) => page.go(`/c/${encodeURIComponent(name)}`)),
  ];
}

function finder(page) {
  const list = h("ul", { hidden: true, role: "listbox", onmousedown: (event) => event.preventDefault() });
  const input = h("input", { type: "search", placeholder: "Find a manager, security or name", "aria-label": "Find", maxlength: 300, oninput, onkeydown });
  let timer;
  let searching = Promise.resolve();
  let place = 0;

  const option = (node) =>
    h("li", { role: "option" }, h("a", { href: page.hrefOf(node, page.query.period) },
      node.display_name, h("span.muted.small", {}, [node.ticker, node.kind].filter(Boolean).join(" · "))));

  async function search() {
    timer = null;
    const text = input.value.trim();
    const note = (message) => h("li.muted", {}, message);
    const items = text && await page.api.get("/nodes", { q: text }).then(
      (nodes) => (nodes.length ? nodes.map(option) : note("Nothing in this collection has that name.")),
      (error) => note(error.message));
    if (text !== input.value.trim()) return;
    show(list, items).hidden = !text;
    select(0);
  }

  function select(next) {
    const options = list.querySelectorAll("[role=option]");
    place = Math.max(0, Math.min(next, options.length - 1));
    options.forEach((item, index) => item.setAttribute("aria-selected", index === place));
  }

  function oninput() {
    clearTimeout(timer);
    timer = setTimeout(() => (searching = search()), TYPING_PAUSE_MS);
  }

  async function onkeydown({ key }) {
    if (key === "ArrowDown" || key === "ArrowUp") select(place + (key === "ArrowDown" ? 1 : -1));
    if (key !== "Enter") return;
    clearTimeout(timer);
    await (timer ? search() : searching);
    list.querySelector("[aria-selected=true] a")?.click();
  }

  input.addEventListener("blur", () => (list.hidden = true));
  return h("div.finder", {}, input, list);
}
