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

export function seasonFigures({ filers, trading, omitted }) {
  const unpriced = (number, noun) => (number > 0 ? `and ${plural(number, noun)} with no price` : "at quarter-end prices");
  const opened = trading?.new_count != null;
  return figures(
    !omitted.filers && { label: "Filed", value: count(filers.filed_count), note: filers.last_filed && ["the last on ", h("span.whole", {}, filers.last_filed)] },
    !omitted.filers && {
      label: "Not filed, or not loaded",
      value: count(filers.missing_count),
      note: filers.missing_count > 0 && "their trades are in no figure",
    },
    trading && { label: "Bought", value: dollars(trading.bought_usd), tone: "bought", note: unpriced(trading.unpriced_purchases, "purchase") },
    trading && { label: "Sold", value: dollars(trading.sold_usd), tone: "sold", note: unpriced(trading.unpriced_sales, "sale") },
    opened && { label: "New positions", value: count(trading.new_count), note: `and ${plural(trading.exit_count, "exit")}` });
}
