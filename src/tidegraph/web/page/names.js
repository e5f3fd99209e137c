// A box that suggests the collection's names as one is typed.
import { h, show } from "./dom.js";

const TYPING_PAUSE_MS = 150;
const [SHOWN, SEARCHED] = [10, 100];
let boxes = 0;

/** What tells a suggestion from its namesakes. A company's own ticker is that of just one of its classes. */
export const described = ({ ticker, kind, all_classes }) => (all_classes ? "all classes" : [ticker, kind].filter(Boolean).join(" · "));

/**
 * `onchoose(node)` gets the node that is picked, and the box is then emptied unless it `keeps` the name.
 * `kinds` narrows the suggestions, as ["manager", "fund"] does. The node with the id `except` is never among them.
 */
export function nameBox(page, { label, placeholder, value, kinds, except, keeps = false, onchoose }) {
  const id = `names-${++boxes}`;
  const list = h("ul", { id, role: "listbox", "aria-label": "Suggestions", onmousedown: (event) => event.preventDefault() });
  const note = h("p.muted", { role: "status" });
  const popup = h("div.suggested", { hidden: true }, list, note);
  const input = h("input", {
    role: "combobox", "aria-label": label, "aria-controls": id, "aria-expanded": "false", "aria-autocomplete": "list",
    placeholder, value, maxlength: 300, autocomplete: "off", oninput, onkeydown, onblur: () => offer([]),
  });
  let [nodes, place, timer, searching] = [[], 0, null, Promise.resolve()];

  function choose(node) {
    input.value = keeps ? node.display_name : "";
    offer([]);
    onchoose(node);
  }

  function offer(found, message) {
    nodes = found;
    show(list, nodes.map((node, index) => h("li", { id: `${id}-${index}`, role: "option", onclick: () => choose(node) },
      node.display_name, h("span.muted.small", {}, described(node))))).hidden = !nodes.length;
    show(note, message).hidden = !message;
    popup.hidden = !nodes.length && !message;
    input.ariaExpanded = nodes.length > 0;
    select(0);
  }

  function select(next) {
    place = Math.max(0, Math.min(next, nodes.length - 1));
    [...list.children].forEach((item, index) => (item.ariaSelected = index === place));
    input.setAttribute("aria-activedescendant", list.children[place]?.id ?? "");
  }

  async function search() {
    timer = null;
    const text = input.value.trim();
    if (!text) return offer([]);
    const outcome = await page.api.get("/nodes", { q: text, limit: kinds ? SEARCHED : SHOWN }).then(
      (all) => {
        const found = all.filter(({ kind, node_id }) => (kinds?.includes(kind) ?? true) && node_id !== except).slice(0, SHOWN);
        return [found, !found.length && `Nothing ${except ? "else " : ""}in this collection has that name.`];
      },
      (error) => [[], error.message]);
    if (text === input.value.trim() && document.activeElement === input) offer(...outcome);
  }

  function oninput() {
    clearTimeout(timer);
    timer = setTimeout(() => (searching = search()), TYPING_PAUSE_MS);
  }

  async function onkeydown(event) {
    const { key } = event;
    const waiting = !popup.hidden || timer !== null || !keeps;
    if (key === "ArrowDown" || key === "ArrowUp") {
      event.preventDefault();
      select(place + (key === "ArrowDown" ? 1 : -1));
    } else if (key === "Escape" && !popup.hidden) {
      event.preventDefault();
      offer([]);
    } else if (key === "Enter" && waiting && input.value.trim()) {
      event.preventDefault();
      clearTimeout(timer);
      await (timer === null ? searching : search());
      if (nodes[place]) choose(nodes[place]);
    }
  }

  return Object.assign(h("div.names", {}, input, popup), { input });
}
