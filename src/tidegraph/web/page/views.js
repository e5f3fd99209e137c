// Each view by its name in the address. A view is a function of a `page` that returns its elements.
const VIEWS = {
  "": ["season/overview", "overview"],
  season: ["season/report", "report"],
  watchlists: ["season/watchlists", "watchlists"],
  backtest: ["season/backtest", "backtest"],
  ask: ["asking/ask", "ask"],
  answer: ["asking/ask", "answer"],
  screen: ["asking/screener", "screener"],
  security: ["ownership/security", "security"],
  manager: ["ownership/manager", "manager"],
  filing: ["ownership/filing", "filing"],
  documents: ["documents/list", "documents"],
  document: ["documents/reader", "reader"],
  entities: ["graph/entities", "entities"],
  entity: ["graph/entity", "entity"],
  node: ["graph/node", "node"],
  communities: ["graph/communities", "communities"],
  runs: ["runs/runs", "runs"],
  run: ["runs/run", "run"],
  api: ["reference", "reference"],
};

/** The view of that name, loaded when it is first wanted, or null. */
export async function viewNamed(name) {
  if (!Object.hasOwn(VIEWS, name)) return null;
  const [file, exported] = VIEWS[name];
  return (await import(`./views/${file}.js`))[exported];
}
