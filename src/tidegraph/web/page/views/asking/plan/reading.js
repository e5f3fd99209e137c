// How a question was read, part by part.
import { h } from "../../../dom.js";
import { drawer } from "../../../panels.js";
import { planHref } from "./address.js";
import { editor } from "./editor.js";
import { KINDS, kept, partsOf, said, tidied } from "./parts.js";

const content = (label, words) => [h("span.muted", {}, label), " ", words];

/** A changed plan is run in the screener, so that it never stands beside the text that answered another. */
export function readingParts(page, plan, offered, answerId) {
  function change(label) {
    const run = (changed) => page.go(planHref(page, changed, answerId));
    const panel = drawer("Change the reading", h("p.muted", {}, KINDS[plan.kind]), editor(page, plan, offered, { verb: "Run again", run }));
    const part = [...panel.querySelectorAll(".parts > .part")].find(({ dataset }) => dataset.part === label);
    part?.querySelector("input, select, button.link")?.focus();
  }

  const button = (label, ...shown) => h("button.chip", { onclick: () => change(label), "aria-haspopup": "dialog" }, shown);
  return h("div.row.reading-parts", { role: "group", "aria-label": "The parts of the reading" },
    plan.kind !== "screen" && button(null, content("Query", KINDS[plan.kind])),
    said(partsOf(tidied(plan), offered), { page, offered }).map(({ label, words }) => button(label, content(label, words))),
    h("button.link.small", { onclick: () => change(), "aria-haspopup": "dialog" }, "Change"));
}

/** A search has only its words, which `reword()` offers to change, and the filters that it was kept within. */
export const searchParts = (filters, reword) =>
  h("div.row.reading-parts", {},
    Object.keys(filters).map(kept).map(({ label, say }) => h("span.chip", {}, h("span", {}, content(label, say(filters))))),
    h("button.link.small", { onclick: reword }, "Change the words or the method"));
