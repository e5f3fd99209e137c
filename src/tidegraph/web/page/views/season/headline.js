// What a season's report and the overview both open with.
import { h } from "../../dom.js";
import { count, dollars, plural } from "../../format.js";
import { figures } from "../../parts.js";
import { citedText } from "../asking/citations.js";

export function told(page, { sources, names, parts, written_at }, name, style) {
  const { raw_answer } = parts.find((part) => part.name === name);
  // What a kept copy cites may have gone since.
  const review = written_at ? { explanation_id: page.subject } : { names, gone: [] };
  return raw_answer ? h("div.prose", { class: style }, citedText(page, { sources, raw_answer, ...review })) : null;
}

/** Whose trades the figures cover, where those are not all who filed. */
function whose({ filed, filed_count, uncompared_count }) {
  const known = filed_count - uncompared_count;
  if (!known || !uncompared_count) return null;
  const alone = known === 1 && filed.find(({ reason }) => !reason);
  return alone ? `by ${alone.name} alone` : `by ${count(known)} of the ${count(filed_count)}`;
}

export function seasonFigures({ filers, trading, omitted }) {
  const by = whose(filers);
  const joined = (...notes) => notes.filter(Boolean).join(", ");
  const unpriced = (number, noun) => joined(by, number > 0 ? `and ${plural(number, noun)} with no price` : "at quarter-end prices");
  const opened = trading?.new_count != null;
  return figures(
    !omitted.filers && { label: "Filed", value: count(filers.filed_count), note: filers.last_filed && ["the last on ", h("span.whole", {}, filers.last_filed)] },
    !omitted.filers && {
      label: "Not filed, or not loaded",
      value: count(filers.missing_count),
      note: filers.missing_count > 0 && "their trades are in no figure",
    },
    trading && by && {
      label: "Trades known for",
      value: `${count(filers.filed_count - filers.uncompared_count)} of ${count(filers.filed_count)}`,
      note: "the rest have no earlier report to compare",
    },
    trading && { label: "Bought", value: dollars(trading.bought_usd), tone: "bought", note: unpriced(trading.unpriced_purchases, "purchase") },
    trading && { label: "Sold", value: dollars(trading.sold_usd), tone: "sold", note: unpriced(trading.unpriced_sales, "sale") },
    opened && { label: "New positions", value: count(trading.new_count), note: joined(`and ${plural(trading.exit_count, "exit")}`, by) });
}
