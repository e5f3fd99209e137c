// Draws the bar, and the view that the address names.
import { connect } from "./api.js";
import { bar } from "./bar.js";
import { show } from "./dom.js";
import { followHistory, reload, rewrite } from "./history.js";
import { collectionHref, pageAt } from "./page.js";
import { empty, failure, heading, loading } from "./parts.js";
import { markFocus, whileLoading } from "./place.js";
import { viewNamed } from "./views.js";
import { collections } from "./views/collections.js";
import { reference } from "./views/reference.js";
import { signIn } from "./views/sign-in.js";

const [header, main] = ["bar", "view"].map((id) => document.getElementById(id));
let leaving = new AbortController();

function showBar(page, names) {
  const refocus = markFocus(header);
  show(header, bar(page, names));
  refocus();
}

async function content(signal) {
  const listed = await connect("", signal).get("/collections");
  const names = listed.map(({ id }) => id);
  if (location.pathname === "/" && names.length) rewrite(collectionHref(names.includes("default") ? "default" : names[0]));
  const page = pageAt(location, signal);
  if (!names.includes(page.collection)) {
    showBar(page, names);
    return location.pathname === "/docs" ? reference() : collections(page, listed);
  }
  const [view, about] = await Promise.all([viewNamed(page.view), page.api.get("").catch((error) => {
    if (!signal.aborted) showBar(page, names);
    throw error;
  })]);
  signal.throwIfAborted();
  showBar(Object.assign(page, { about }), names);
  return view ? view(page) : [heading("There is no such page"), empty(null, "Choose one from the bar above.")];
}

function failed(error) {
  if (error.status === undefined) console.error(error);
  return error.status === 401 ? signIn(reload) : [heading("This page can't be shown"), failure(error, reload)];
}

/** In place, the view that is there stays until the next is ready, and so does the focus. */
async function render({ scroll, inPlace }) {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  if (!inPlace) show(main, loading());
  if (!inPlace && header.childElementCount) main.focus({ preventScroll: true });
  if (!header.childElementCount) show(header, bar());
  main.setAttribute("aria-busy", true);
  const elements = await content(signal).catch((error) => signal.aborted || failed(error));
  if (signal.aborted) return;
  const refocus = markFocus(main);
  show(main, elements).removeAttribute("aria-busy");
  scrollTo(0, scroll);
  whileLoading(main, signal, () => {
    refocus();
    if (scroll) scrollTo(0, scroll);
  });
}

followHistory(render);
