// What newly loaded filings brought for a watchlist, or for all.
import { h } from "../../dom.js";
import { count, moment, plural, quarter } from "../../format.js";
import { action } from "../../forms.js";
import { card, footnote, later, notices, tag } from "../../parts.js";
import { table } from "../../table.js";
import { filingsColumns } from "../ownership/filing.js";
import { WHEN_ALERTS_COME, isCalled, watchlistHref } from "./watch.js";

const STEP = 10;
const DELIVERIES = { pending: ["not sent yet", "partial"], delivered: ["sent", "complete"], failed: ["could not be sent", "failed"] };

/** With no `watchlist` they are those of all `lists`, and of lists that were deleted. */
export const alerts = (page, watchlist, lists) =>
  card("Alerts", null, later(async () => {
    const shown = h("div.alerts");
    const older = action("Show older alerts", more, { class: "link more" });

    async function more() {
      const offset = shown.childElementCount;
      const found = await page.api.get("/alerts", { watchlist, limit: STEP + 1, offset });
      shown.append(...found.slice(0, STEP).map((one, place) => alert(page, one, offset + place, lists)));
      if (offset) shown.children[offset]?.firstChild.focus();
      older.hidden = found.length <= STEP;
    }

    await more();
    return [shown.childElementCount ? shown : h("p.muted", {}, "There has been none yet."), older];
  }), footnote(WHEN_ALERTS_COME, " Alerts are shown here. Whoever runs this service can also have them sent to another system."));

/** The words of a change, with its holder's and its security's names as links. */
function linked(page, { text, holder, cik, security, cusip, period }) {
  const names = [
    cik && [holder, page.href(["manager", cik], { period })],
    cusip && [security, page.hrefOf({ kind: "security", key: cusip }, period)],
  ];
  const parts = [];
  for (const [name, href] of names.filter(Boolean)) {
    const at = name ? text.indexOf(name) : -1;
    if (at < 0) continue;
    parts.push(text.slice(0, at), h("a", { href }, name));
    text = text.slice(at + name.length);
  }
  return h("p", {}, parts, text);
}

function alert(page, { timestamp, watchlist, changes, change_count, notes, deliveries }, place, lists) {
  const name = `Alert ${place + 1}`;
  const about = ({ holder, security, cusip }) =>
    ({ holder: (holder || !cusip) && { name: holder ?? watchlist }, security: cusip && { cusip, display_name: security } });
  return h("details", { open: place === 0 },
    h("summary", {}, h("strong", {}, lists ? `${watchlist}: ` : null, plural(change_count, "change")), ` · ${moment(timestamp)} `,
      changes.some(({ corrects }) => corrects) && tag("corrects an earlier alert", "partial"),
      deliveries.map(({ state }) => tag(...DELIVERIES[state]))),
    h("div.stack.tight.more", {},
      notices(notes.map((message) => ({ message }))),
      table(name, [
        { title: "What changed", value: (change) => change.text, cell: (change) => linked(page, change) },
        { title: "Quarter", value: (change) => change.period, format: (period) => (period ? quarter(period) : ""), minor: true },
        ...filingsColumns(page, about),
      ], changes, { first: 8 }),
      change_count > changes.length && footnote(`An alert keeps ${count(changes.length)} of its changes. Each member's own page has them all.`),
      lists?.some((list) => isCalled(list, watchlist)) && h("a", { href: watchlistHref(page, watchlist) }, `Open ${watchlist}`)));
}
