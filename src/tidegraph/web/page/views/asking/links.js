// The names in an answer's text, as links to their pages.
import { h } from "../../dom.js";
import { literally } from "../../format.js";

function textsIn(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const found = [];
  while (walker.nextNode()) found.push(walker.currentNode);
  return found.filter((text) => !text.parentElement.closest("a, button, code, pre"));
}

/** Link each of `names` once in each of `elements`. Beside another capital word it may be part of a longer name, and is left. */
export function linkNames(page, elements, names) {
  if (!names.length) return;
  const nodes = new Map(names.map((node) => [node.written, node]));
  const longestFirst = [...nodes.keys()].sort((a, b) => b.length - a.length).map(literally).join("|");
  const pattern = new RegExp(`(?<![\\p{L}\\p{N}-]|(?!The )\\b\\p{Lu}\\p{L}* )(${longestFirst})(?![\\p{L}\\p{N}-]|,? (?:Inc|LLC)\\b| [\\p{Lu}&])`, "u");
  for (const element of elements) {
    const linked = new Set();
    const link = (written) => {
      const node = nodes.get(written);
      if (linked.has(node.node_id)) return written;
      linked.add(node.node_id);
      return h("a", { href: page.hrefOf(node, node.period) }, written);
    };
    for (const text of textsIn(element)) {
      // A citation holds on to the word before it, which may be the end of a name.
      const held = text.nextSibling?.matches?.(".cited") ? text.nextSibling.firstChild : null;
      const word = held instanceof Text ? held.data : "";
      const parts = (text.data + word).split(pattern);
      const endsInWord = parts.length > 1 && parts.at(-1).length < word.length;
      if (endsInWord) held.data = "";
      else parts.push(parts.pop().slice(0, word ? -word.length : undefined));
      if (parts.length > 1) text.replaceWith(...parts.map((part, index) => (index % 2 ? link(part) : part)));
    }
  }
}
