// A page of the original file as a picture, to enlarge, rotate and turn.
import { withQuery } from "../../api.js";
import { h, show } from "../../dom.js";
import { count } from "../../format.js";
import { failure, later, loading } from "../../parts.js";
import { pathOf } from "./sheets.js";

const ZOOMS = [1, 1.5, 2, 3, 4];
const MOST_QUOTES = 100;
const MOST_PAGES = 20;
const percent = (share) => `${share * 100}%`;
const rotated = ([left, top, right, bottom], turns) => (turns ? rotated([1 - bottom, left, 1 - top, right], turns - 1) : [left, top, right, bottom]);

function box(corners, turns) {
  const [left, top, right, bottom] = rotated(corners, turns);
  return h("i", { style: { left: percent(left), top: percent(top), width: percent(right - left), height: percent(bottom - top) } });
}

async function fetchPicture(page, path, alt, signal) {
  const image = h("img", { alt, src: URL.createObjectURL(await page.api.file(path, null, signal)) });
  await new Promise((resolve, reject) => Object.assign(image, { onload: resolve, onerror: () => reject(new Error("The picture can't be shown.")) }))
    .finally(() => URL.revokeObjectURL(image.src));
  return image;
}

/** A marked row may be wider than the frame, and its figures are at its end. */
function viewer(page, file, { count: last, marks }, first, isRow) {
  let [number, turns, zoom, latest] = [first, 0, 0, null];
  const frame = h("div.frame", { tabindex: 0, role: "group", "aria-label": "The original page" });
  const field = h("input", { type: "number", min: 1, max: last, "aria-label": "Page of the original", onchange: () => turnTo(field.valueAsNumber) });
  const tool = (label, text, onclick) => h("button", { "aria-label": label, title: label, onclick }, text);
  const [back, on] = [tool("Previous page", "‹", () => turnTo(number - 1)), tool("Next page", "›", () => turnTo(number + 1))];
  const [smaller, larger] = [tool("Zoom out", "−", () => zoomTo(zoom - 1)), tool("Zoom in", "+", () => zoomTo(zoom + 1))];
  const toMark = () => frame.querySelector("i")?.scrollIntoView({ block: "center", inline: isRow ? "end" : "start" });

  function showState() {
    field.value = number;
    frame.style.setProperty("--zoom", ZOOMS[zoom]);
    for (const [button, spent] of [[back, number === 1], [on, number === last], [smaller, zoom === 0], [larger, zoom === ZOOMS.length - 1]]) {
      button.ariaDisabled = spent || null;
    }
  }

  /** What is in the middle of the frame stays there. */
  function zoomTo(step) {
    if (!ZOOMS[step]) return;
    const [factor, { scrollLeft, scrollTop, clientWidth, clientHeight }] = [ZOOMS[step] / ZOOMS[zoom], frame];
    zoom = step;
    showState();
    frame.scrollTo((scrollLeft + clientWidth / 2) * factor - clientWidth / 2, (scrollTop + clientHeight / 2) * factor - clientHeight / 2);
    toMark();
  }

  function turnTo(wanted) {
    const before = number;
    number = Math.min(Math.max(Math.round(wanted) || number, 1), last);
    if (number === before) showState();
    else draw();
  }

  async function draw() {
    latest?.abort();
    const { signal } = (latest = new AbortController());
    showState();
    show(frame, loading(`Drawing page ${number}`));
    try {
      const image = await fetchPicture(page, withQuery(`${pathOf(file)}/pages/${number}`, { turns }), `Page ${number} of ${file.title}`, signal);
      if (signal.aborted) return;
      show(frame, h("div.leaf", {}, image, marks.filter((mark) => mark.page === number).map((mark) => box(mark.box, turns))));
      toMark();
    } catch (error) {
      if (!signal.aborted && error.name !== "AbortError") show(frame, failure(error, draw));
    }
  }

  function rotate() {
    turns = (turns + 1) % 4;
    draw();
  }

  // A frame that is hidden has nowhere to scroll to until it is shown. One that is gone needs no picture.
  new ResizeObserver(() => (frame.isConnected ? toMark() : latest.abort())).observe(frame);
  draw();
  return [h("div.row", {}, back, field, h("span.muted", {}, `of ${count(last)}`), on, h("span.gap"), smaller, larger, tool("Rotate", "↻", rotate)), frame];
}

/** It opens at the first of `quotes` that is found from the page `from` to the page `to`, and else at `number`. */
export function original(page, file, number, { quotes = [], from = number, to = from, isRow } = {}) {
  return h("div.picture", {}, later(async () => {
    const wanted = { quotes: quotes.slice(0, MOST_QUOTES), page: from, pages: Math.min(to - from + 1, MOST_PAGES) };
    const found = await page.api.post(`${pathOf(file)}/pages`, wanted);
    const marked = found.marks.map((mark) => mark.page);
    return viewer(page, file, found, marked.length && !marked.includes(number) ? marked[0] : number, isRow);
  }, "Opening the original"));
}
