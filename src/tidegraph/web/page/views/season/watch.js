import { h } from "../../dom.js";

export const watchButton = (page, node) => h("a", { href: page.href(["watchlists"], { add: `${node.kind}:${node.key}` }) }, "Watch");
