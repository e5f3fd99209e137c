// The top of every view: where to go, a name to look for, and which collection.
import { h } from "./dom.js";
import { choice } from "./forms.js";
import { nameBox } from "./names.js";
import { collectionHref } from "./page.js";

const hasBooks = ({ periods }) => periods.length > 0;
const TABS = [
  { title: "Overview", views: [""] },
  { title: "Ask", views: ["ask", "answer"] },
  { title: "Screen", views: ["screen"], when: hasBooks },
  { title: "Season", views: ["season"], when: hasBooks },
  { title: "Watchlists", views: ["watchlists"], when: hasBooks },
  { title: "Back-test", views: ["backtest"], when: hasBooks },
  { title: "Documents", views: ["documents", "document"] },
  { title: "Entities", views: ["entities", "entity"], when: ({ nodes }) => nodes.entity > 0 },
  { title: "Communities", views: ["communities"] },
  { title: "Runs", views: ["runs", "run"] },
  { title: "API", views: ["api"] },
];

const link = (title, href, current) => h("a", { href, "aria-current": current && "page" }, title);

/** Only a `page` of a collection that exists has `about`, and so tabs. */
export function bar(page, collections = []) {
  const brand = h("a.brand", { href: page?.about ? page.href([]) : "/" }, h("img", { src: "/static/logo.svg", alt: "", width: 26 }), "Tidegraph");
  if (!page) return brand;
  const { about } = page;
  const options = [...(about ? [] : [["", "Collection…"]]), ...collections.map((name) => [name, name])];
  const tabs = about
    ? TABS.filter(({ when }) => when?.(about) ?? true).map(({ title, views }) => link(title, page.href(views[0] ? [views[0]] : []), views.includes(page.view)))
    : link("API", "/docs", location.pathname === "/docs");
  return [
    brand,
    about && nameBox(page, { label: "Find", placeholder: "Find a manager, security or name", onchoose: (node) => page.go(page.hrefOf(node, page.query.period)) }),
    collections.length > 0 && choice("Collection", options, about?.id ?? "", (name) => page.go(collectionHref(name))),
    h("nav", { "aria-label": "Views" }, tabs, link("Collections", "/c/", !page.collection && location.pathname !== "/docs")),
  ];
}
