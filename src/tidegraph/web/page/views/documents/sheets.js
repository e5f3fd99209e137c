// A document's text, a sheet for each of its pages.
import { h } from "../../dom.js";
import { drawing } from "./blocks.js";

const MOST_BLOCKS = 5000;
const BLOCKS_A_SHEET = 40;
const NOT_MARKDOWN = /\.(pdf|docx|pptx|xlsx|x?html?|xml|png|jpe?g|tiff?)$/i;

export const pathOf = ({ node_id }) => `/documents/${encodeURIComponent(node_id)}`;

/** Every block, or those that reach into the characters of `stretch`. */
export async function fetchBlocks(page, file, stretch) {
  const some = (offset) => page.api.get(`${pathOf(file)}/blocks`, { ...stretch, limit: MOST_BLOCKS, offset });
  const found = await some(0);
  while (found.blocks.length < found.total) {
    const { blocks, total } = await some(found.blocks.length);
    Object.assign(found, { blocks: found.blocks.concat(blocks), total });
  }
  return found;
}

function byPage(blocks) {
  const groups = [];
  for (const block of blocks) {
    const last = groups.at(-1);
    // A page's notes may follow a paragraph that ends on the next.
    if (!last || (block.page ? block.page > last[0].page : last.length === BLOCKS_A_SHEET)) groups.push([block]);
    else last.push(block);
  }
  return groups;
}

/** Each sheet has its `number`, its `body` and its `element`. `onoriginal(number)` shows that page's picture. */
export function sheetsOf(file, blocks, { passage, top, onoriginal }) {
  const draw = drawing({ verbatim: NOT_MARKDOWN.test(file.original?.name ?? file.source), passage, top });
  return byPage(blocks).map((own) => {
    const [{ page: number, scanned }] = own;
    const body = h("div.text", {}, draw(own));
    const label = (number || scanned) && h("div.folio", {},
      h("span", {}, number && `Page ${number}`, number && scanned && " · ", scanned && "Read by OCR, so a figure may be misread"),
      file.original?.has_pictures && h("button.link", { "aria-label": `Show the original of page ${number ?? 1}`, onclick: () => onoriginal(number ?? 1) }, "Show the original"));
    return { number, body, element: h("div.sheet", {}, label || null, body) };
  });
}

/** Sheets that come into view take their true height, and move what is below them, so this scrolls twice. */
export function reveal(element, block = "start") {
  const scroll = () => element?.scrollIntoView({ block, inline: "nearest" });
  scroll();
  requestAnimationFrame(() => requestAnimationFrame(scroll));
}
