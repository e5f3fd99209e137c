// Picks the view that the address names. Every view is a function of a `page`, and returns its elements.
import { connect, hasToken, saveToken, withQuery } from "./api.js";
import { bar } from "./bar.js";
import { h, show } from "./dom.js";
import { empty, failure, later, loading } from "./parts.js";
import { answer, ask } from "./views/ask.js";
import { communities } from "./views/communities.js";
import { filing } from "./views/filing.js";
import { manager } from "./views/manager.js";
import { node } from "./views/node.js";
import { overview } from "./views/overview.js";
import { reference } from "./views/reference.js";
import { run, runs, welcome } from "./views/runs.js";
import { security } from "./views/security.js";

const VIEWS = { "": overview, ask, answer, security, manager, node, filing, communities, runs, run };
const HOLDERS = ["manager", "fund", "etf"];
const HELD = ["security", "issuer"];
const [header, main] = ["bar", "view"].map((id) => document.getElementById(id));
let leaving = new AbortController();

function go(href) {
  history.pushState(null, "", href);
  scrollTo(0, 0);
  render();
}

/** What a view is given: /c/{collection}/{view}/{subject}?{query}, the collection's API, and ways to link. */
function pageAt({ pathname, search }, signal) {
  const [, , collection = "default", view = "", subject] = pathname.split("/").map(decodeURIComponent);
  const query = Object.fromEntries(new URLSearchParams(search));
  const api = connect(`/collections/${encodeURIComponent(collection)}`, signal);
  const href = (parts, query) => withQuery(`/${["c", collection, ...parts].map(encodeURIComponent).join("/")}`, query);
  return {
    collection, view, subject, query, api, signal, go, href,
    with: (changes) => withQuery(pathname, { ...query, ...changes }),
    graph: (kind, fields) => api.post("/graph", { kind, ...fields }),
    hrefOf({ kind, key }, period) {
      if (kind === "filing") return href(["filing", key]);
      const view = HOLDERS.includes(kind) ? "manager" : HELD.includes(kind) ? "security" : "node";
      return href([view, `${kind}:${key}`], { period });
    },
  };
}

function signIn() {
  const input = h("input", { type: "password", autocomplete: "current-password", "aria-label": "Token", required: true, pattern: "[ -~]+" });
  const onsubmit = (event) => {
    event.preventDefault();
    saveToken(input.value.trim());
    render();
  };
  const text = hasToken() ? "That token was refused." : "Enter the server's TIDEGRAPH_API_TOKEN. Only this tab keeps it.";
  return empty("This server needs a token", text, h("form.row", { onsubmit }, input, h("button.primary", {}, "Sign in")));
}

async function content(page) {
  if (location.pathname === "/docs") return reference();
  if (!Object.hasOwn(VIEWS, page.view)) return empty("There is no such page");
  return VIEWS[page.view]({ ...page, about: await page.api.get("") });
}

async function render() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  show(main, loading());
  try {
    const names = (await connect("", signal).get("/collections")).map(({ id }) => id);
    const atRoot = location.pathname === "/";
    if (atRoot && names.length) history.replaceState(null, "", `/c/${names.includes("default") ? "default" : names[0]}`);
    const page = pageAt(location, signal);
    show(header, bar(page, names));
    show(main, atRoot && !names.length ? welcome(page) : later(() => content(page)));
  } catch (error) {
    if (signal.aborted) return;
    show(header, bar(null, []));
    show(main, error.status === 401 ? signIn() : failure(error, render));
  }
}

addEventListener("popstate", render);
addEventListener("click", (event) => {
  const href = event.target.closest("a")?.getAttribute("href");
  if (!href?.startsWith("/c/") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(href);
});
render();
