// The collection's watchlists, and one with its members.
import { number } from "../../columns/figures.js";
import { h, show } from "../../dom.js";
import { plural } from "../../format.js";
import { action } from "../../forms.js";
import { nameBox } from "../../names.js";
import { confirmed } from "../../panels.js";
import { card, empty, footnote, heading, notices, problem, tag } from "../../parts.js";
import { table } from "../../table.js";
import { activity } from "./activity.js";
import { alerts } from "./alerts.js";
import { ROLES, addMember, contentsOf, isCalled, newListForm, removeMember, watchlistHref, watchlistPath } from "./watch.js";

export async function watchlists(page) {
  const lists = await page.api.get("/watchlists");
  if (!page.subject) return every(page, lists);
  const list = lists.find((list) => isCalled(list, page.subject));
  if (list) return one(page, list);
  return [heading(page.subject), empty("There is no such watchlist", null, h("a", { href: page.href(["watchlists"]) }, "All watchlists"))];
}

function every(page, lists) {
  async function make(name) {
    const { watchlist } = await page.api.post(`${watchlistPath(name)}/members`, {});
    page.go(watchlistHref(page, watchlist.name));
  }

  const link = ({ name, webhooks }) => [h("a", { href: watchlistHref(page, name) }, name), webhooks.length > 0 && [" ", tag("alerts sent on")]];
  return [
    heading("Watchlists", "Managers and securities to follow. A list's name also works in questions, screens and the season's report."),
    card("Your lists", null, h("div.stack", {},
      table("Watchlists", [
        { title: "Name", value: (list) => list.name, cell: link },
        { title: "Watches", value: contentsOf },
        number("Alerts", "alerts"),
      ], lists, { none: "There is none yet. Make one here, or press Watch on a manager's or a security's page." }),
      newListForm(lists, "Make it", make))),
    alerts(page, null, lists),
  ];
}

function one(page, list) {
  const { name, holders, securities, screens, webhooks } = list;
  const isFixed = webhooks.length > 0;

  async function remove() {
    const text = `It has ${contentsOf(list).toLowerCase()}. Its alerts are kept.`;
    if (!await confirmed(`Delete “${name}”?`, text, "Delete")) return;
    await page.api.delete(watchlistPath(name));
    page.go(page.href(["watchlists"]), { replace: true });
  }

  const hasMembers = [...holders, ...securities].some(({ keys }) => keys.length);
  return [
    heading(name, `A watchlist · ${contentsOf(list)}`,
      hasMembers && h("a.onward", { href: page.href(["season"], { watchlist: name, period: page.query.period }) }, "Season report on this list"),
      !isFixed && action("Delete this list", remove)),
    notices([...list.problems, ...(isFixed ? aboutWebhooks(webhooks) : [])].map((message) => ({ message }))),
    h("div.halves", {}, members(page, list, "holder", "Managers", isFixed), members(page, list, "security", "Securities", isFixed)),
    screens.length > 0 && footnote(`It also has ${plural(screens.length, "saved screen")}, whose new and changed rows raise alerts. ` +
      "Whoever runs this service can change them. They stay as they are when you add or remove members here."),
    alerts(page, name),
    activity(page, list),
  ];
}

const aboutWebhooks = (webhooks) => [
  "This list sends its alerts to another system, so only whoever runs this service can change or delete it, with `tidegraph watch`.",
  ...webhooks.filter(({ pending, failed }) => pending + failed).map(({ webhook, pending, failed, last_error }) =>
    `${plural(pending + failed, "alert has", "alerts have")} not reached recipient ${webhook}${last_error ? `: ${last_error}` : " yet."}`),
];

function members(page, list, role, title, isFixed) {
  const { list: key, kinds, one, many } = ROLES[role];
  const outcome = h("div.outcome");

  async function add(node) {
    show(outcome, h("p.muted", { role: "status" }, `Adding ${node.display_name}`));
    try {
      await addMember(page, list.name, role, node);
      page.reload();
    } catch (error) {
      show(outcome, problem(error));
    }
  }

  const box = !isFixed && nameBox(page, { label: `Add a ${one}`, placeholder: `Add a ${one}`, kinds, onchoose: add });

  function line(member) {
    const called = member.name ?? member.asked;
    const [kind, ...key] = member.keys[0]?.split(":") ?? [];
    async function remove() {
      await removeMember(page, list.name, role, member);
      box.input.focus({ preventScroll: true });
      page.reload();
    }
    return h("li", {},
      h("div", {}, kind ? h("a", { href: page.hrefOf({ kind, key: key.join(":") }) }, called) : [called, " ", tag("in no filing yet")]),
      !isFixed && action("Remove", remove, { class: "link", "aria-label": `Remove ${called}` }));
  }

  return card(title, null, h("div.stack.tight", {}, box, outcome,
    list[key].length ? h("ul.list.members", {}, list[key].map(line)) : h("p.muted", {}, `It has no ${many}.`)));
}
