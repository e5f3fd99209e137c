// The part of Markdown that answers use. Nothing in it becomes a link, an image or markup.
import { h } from "./dom.js";
import markdownIt from "./vendor/markdown-it.js";

// Only these rules are on, and only the parser is used: no HTML is ever made. An escaped bracket is kept apart from
// the text around it, so that it opens no citation.
const RULES = ["heading", "list", "table", "blockquote", "fence", "emphasis", "backticks", "escape", "newline"];
const parserOf = (rules) => markdownIt("zero", { maxNesting: 100 }).enable(rules).disable("text_join");
const [parser, quotingParser] = [parserOf(RULES), parserOf([...RULES, "link", "image"])];
// A quotation may begin or end inside a bold stretch.
const withoutLoneStars = (quote) => (quote.split("**").length % 2 ? quote : quote.replace(/(?<![\w*])\*\*(?=\p{L})(?!.*\*\*)|(?<=^[^*]*\S)\*\*(?![\w*])/u, ""));

/** Append the elements of markdown-it's `tokens` to `root`, and return it. `words(text)` gives the nodes of plain text. */
export function build(root, tokens, { words = (text) => [text], quoting }) {
  const open = [root];
  for (const token of tokens.filter(({ hidden }) => !hidden)) {
    const { type, tag, nesting, markup, content } = token;
    const parent = open.at(-1);
    if (type.startsWith("link_")) continue;
    if (markup.startsWith("_") && !quoting) parent.append(markup); // Underscores belong to names and to the blanks of forms.
    else if (nesting < 0) open.pop();
    else if (nesting > 0) {
      const element = h(type === "heading_open" ? "h3" : tag, {
        start: token.attrGet("start"), class: token.attrGet("style") === "text-align:right" && "number",
      });
      parent.append(tag === "table" ? h("div.scroll", {}, element) : element);
      open.push(element);
    } else if (token.children) build(parent, token.children, { words, quoting });
    else if (type === "fence") parent.append(h("pre", {}, content.trimEnd()));
    else if (type === "code_inline") parent.append(h("code", {}, content));
    else if (type.endsWith("break")) parent.append(" ");
    else parent.append(...words(content));
  }
  return root;
}

function withCitations(text, cite) {
  const parts = text.split(/(\[Data: [^\]]*\])/);
  return parts.flatMap((part, index) => {
    if (index % 2) return [];
    return index + 1 < parts.length ? cited(part.trimEnd(), cite(references(parts[index + 1]))) : [part];
  });
}

/** A citation stays on the line of the word before it. */
function cited(text, marks) {
  const word = text.slice(-20).match(/\S*$/)[0];
  return [text.slice(0, text.length - word.length), h("span.cited", {}, word, marks)];
}

/** "[Data: Sources (4), Entities (5, 7)]" as [{ type: "Sources", number: 4 }, …]. */
export const references = (citation) =>
  [...citation.matchAll(/(\w+) \(([^)]*)\)/g)].flatMap(([, type, numbers]) =>
    (numbers.match(/\d+/g) ?? []).map((number) => ({ type, number: Number(number) })));

/**
 * Return the elements of `text`. `cite(references)` gives what stands in place of a citation.
 * Where it is `quoting` documents, their own Markdown is read too: a link or an image gives its words.
 */
export function prose(text, cite = () => [], { quoting = false } = {}) {
  const tokens = quoting ? quotingParser.parse(text.replace(/“[^“”\n]*”/g, withoutLoneStars), {}) : parser.parse(text, {});
  return [...build(h("div"), tokens, { words: (words) => withCitations(words, cite), quoting }).children];
}
