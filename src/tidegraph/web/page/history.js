// The browser's history. Each entry remembers how its view was left, and an open panel is one step of Back.
const memories = new Map();
const newEntry = () => `${Date.now()}-${Math.random()}`;
let entry = history.state?.entry ?? newEntry();
let panel = null;
let steppingBack = null;
let render;

/** What this entry of the history keeps under `name`, such as a table's order. It is there again after Back. */
export function remembered(name) {
  if (!memories.has(entry)) memories.set(entry, {});
  return (memories.get(entry)[name] ??= {});
}

function closePanels() {
  panel = null;
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
}

/** Leave a panel's entry, and draw nothing. */
function stepBack() {
  steppingBack = Promise.withResolvers();
  history.back();
  return steppingBack.promise;
}

/** Write the address in the place of this entry's, and draw nothing. */
export const rewrite = (href) => history.replaceState(history.state, "", href);

/** Draw this entry's view again, where it is. */
export const reload = () => render({ scroll: scrollY, inPlace: true });

export async function go(href, { replace = false } = {}) {
  // Another choice in a list, or another quarter of the same subject, changes the view without leaving it.
  const samePath = new URL(href, location).pathname === location.pathname;
  const inPlace = samePath || document.activeElement?.tagName === "SELECT";
  if (steppingBack) await steppingBack.promise;
  remembered("window").scroll = scrollY;
  closePanels();
  // A panel has an entry of its own, above the one that is to be replaced.
  if (replace && history.state?.panel) await stepBack();
  const before = memories.get(entry);
  entry = newEntry();
  if (samePath) memories.set(entry, structuredClone(before));
  history[replace || history.state?.panel ? "replaceState" : "pushState"]({ entry }, "", href);
  render({ scroll: inPlace ? scrollY : 0, inPlace });
}

/** Let Back close `dialog`. It takes the place of a panel that is open. */
export async function closeOnBack(dialog) {
  const before = panel;
  panel = dialog;
  before?.close();
  dialog.addEventListener("close", () => {
    if (panel !== dialog) return;
    panel = null;
    if (!steppingBack && history.state?.panel) stepBack();
  });
  if (steppingBack) await steppingBack.promise;
  if (panel === dialog && !history.state?.panel) history.pushState({ entry, panel: true }, "");
}

function onPopState({ state }) {
  const stepped = steppingBack;
  steppingBack = null;
  if (stepped) return stepped.resolve();
  closePanels();
  if (state?.entry === entry) return;
  remembered("window").scroll = scrollY;
  entry = state?.entry ?? newEntry();
  render({ scroll: remembered("window").scroll ?? 0 });
}

/** Call `draw({ scroll, inPlace })` now, and whenever the address changes. */
export function followHistory(draw) {
  render = draw;
  history.scrollRestoration = "manual";
  history.replaceState({ ...history.state, entry }, "");
  addEventListener("popstate", onPopState);
  addEventListener("click", (event) => {
    const link = event.target.closest("a");
    const href = link?.getAttribute("href");
    if (!href?.startsWith("/c/") || link.hasAttribute("target") || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(href);
  });
  render({ scroll: 0 });
}
