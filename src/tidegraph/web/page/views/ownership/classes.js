// Which of a company's classes a security's page covers, and the way to the others.
import { h } from "../../dom.js";
import { count } from "../../format.js";
import { tag } from "../../parts.js";

const MOST_OFFERED = 6;

/** Its name without the company's, which leaves "Class A" or "preferred". */
function classOf({ company, former }, { display_name, ticker, cusip }) {
  const own = display_name.startsWith(company.display_name) ? display_name.slice(company.display_name.length) : display_name;
  const name = own.replace(/^[.,\s]+/, "").replace(/^\p{Ll}/u, (letter) => letter.toUpperCase());
  const code = former.includes(cusip) ? `former CUSIP ${cusip}` : ticker ?? (name.includes(cusip) ? null : cusip);
  return name && code ? `${name} (${code})` : name || code;
}

/** Two CUSIPs of one class have one name. */
function labelOf(stock, one) {
  const label = classOf(stock, one);
  return stock.classes.some((other) => other.cusip !== one.cusip && classOf(stock, other) === label) ? `${label}, CUSIP ${one.cusip}` : label;
}

/** What a query's own data tells of the stock that it is about. */
export const stockIn = ({ resolved: [company], securities }) => ({ name: company.display_name, company, covered: securities, classes: securities, former: [] });

export const tickersOf = ({ covered }) => [...new Set(covered.map(({ ticker }) => ticker).filter(Boolean))].sort();

/** The classes that a row sums, where the page covers several. */
export const classesIn = (stock, { cusips }) =>
  stock.covered.length > 1 && cusips.map((cusip) => {
    const one = stock.classes.find((other) => other.cusip === cusip) ?? { cusip, display_name: "" };
    return one.ticker ?? classOf(stock, one);
  }).join(" + ");

/** The same in a word or two, for a chart. */
export const classesInBrief = (stock, { cusips }) =>
  [...new Set(stock.classes.filter(({ cusip }) => cusips.includes(cusip)).map((one) => one.ticker ?? classOf(stock, one).replace(/, CUSIP \w+$/, "")))].join(", ");

const coversAll = ({ covered, classes }) => covered.length === classes.length;
const hasClasses = ({ classes, former }) => classes.length - former.length > 1;

export const title = (stock) => [
  hasClasses(stock) && coversAll(stock) ? `${stock.name}, all classes` : stock.name,
  tickersOf(stock).map((ticker) => tag(ticker)),
];

export function covers(stock) {
  const { covered, classes } = stock;
  const cusips = covered.length && covered.length <= MOST_OFFERED ? `CUSIP ${covered.map(({ cusip }) => cusip).join(", ")}` : null;
  const part = coversAll(stock) ? `${count(classes.length)} securities together` : `Only ${count(covered.length)} of the company's ${count(classes.length)} securities`;
  return [classes.length > 1 && part, cusips].filter(Boolean).join(" · ");
}

export function classLinks(page, stock, period) {
  const { company, classes, covered } = stock;
  if (classes.length < 2) return null;
  const link = (node, text, current) => h("a", { href: page.hrefOf(node, period), "aria-current": current && "true" }, text);
  const isChosen = (one) => !coversAll(stock) && covered.some(({ cusip }) => cusip === one.cusip);
  const links = (own) => own.map((one) => link({ kind: "security", key: one.cusip }, labelOf(stock, one), isChosen(one)));
  const others = classes.slice(MOST_OFFERED);
  return h("nav.classes", { "aria-label": "Share classes" },
    link(company, hasClasses(stock) ? "All classes" : "Old and new CUSIPs", coversAll(stock)), links(classes.slice(0, MOST_OFFERED)),
    others.length > 0 && h("details", { open: others.some(isChosen) }, h("summary", {}, `${count(others.length)} more`), h("div.classes", {}, links(others))));
}
