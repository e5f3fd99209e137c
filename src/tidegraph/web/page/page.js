// What a view is given: /c/{collection}/{view}/{subject}?{query}, the collection's API, and ways to link.
import { ApiError, connect, withQuery } from "./api.js";
import { go, reload } from "./history.js";

const VIEW_OF_KIND = { manager: "manager", fund: "manager", etf: "manager", security: "security", issuer: "security" };
const MOST_ROWS = 2000;

/** A node's name in a query or an address. */
export const handleOf = ({ kind, key }) => `${kind}:${key}`;

/** A reply that is to be shown with the `first`. Across a build that could repeat or drop rows, so it is refused. */
export function ofSameGraph(first, reply) {
  if (reply.edition === first.edition) return reply;
  const message = "The collection has changed since the first rows were loaded, so the others may not fit them. Reload the page.";
  throw new ApiError(409, { code: "changed", message });
}

export const collectionHref = (collection, parts = [], query = {}) =>
  withQuery(`/${["c", collection, ...parts].map(encodeURIComponent).join("/")}`, query);

export function pageAt({ pathname, search }, signal) {
  const [, , collection = "", view = "", subject] = pathname.split("/").map(decodeURIComponent);
  const query = Object.fromEntries(new URLSearchParams(search));
  const api = connect(`/collections/${encodeURIComponent(collection)}`, signal);
  const href = (parts, query) => collectionHref(collection, parts, query);
  const graph = (kind, fields) => api.post("/graph?listed=false", { kind, ...fields });

  /** The same as `graph`, with every row of each list that `lists` names, however many replies that takes. */
  async function everyRow(kind, fields, lists) {
    const result = await graph(kind, { ...fields, limit: MOST_ROWS });
    const { data } = result;
    while (data.next_offset != null) {
      const { data: more } = ofSameGraph(result, await graph(kind, { ...fields, limit: MOST_ROWS, offset: data.next_offset }));
      for (const list of lists) data[list] = data[list].concat(more[list]);
      Object.assign(data, { next_offset: more.next_offset, truncated: more.truncated });
    }
    return { ...result, warnings: result.warnings.filter(({ code }) => code !== "truncated" || data.truncated) };
  }

  function hrefOf({ kind, key, node_id }, period) {
    if (kind === "filing") return href(["filing", key]);
    if (node_id && (kind === "entity" || kind === "document")) return href([kind, node_id]);
    return href([VIEW_OF_KIND[kind] ?? "node", handleOf({ kind, key })], { period });
  }

  return {
    collection, view, subject, query, api, signal, go, reload, href, hrefOf, graph, everyRow,
    with: (changes) => withQuery(pathname, { ...query, ...changes }),
  };
}
