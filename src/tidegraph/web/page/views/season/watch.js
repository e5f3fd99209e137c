// Putting a manager or a security on a watchlist, and taking it off.
import { withQuery } from "../../api.js";
import { h, show } from "../../dom.js";
import { plural } from "../../format.js";
import { action, field, form } from "../../forms.js";
import { handleOf } from "../../page.js";
import { drawer } from "../../panels.js";
import { footnote, later } from "../../parts.js";
import { markFocus } from "../../place.js";

export const ROLES = {
  holder: { list: "holders", kinds: ["manager", "fund", "etf"], one: "manager", many: "managers" },
  security: { list: "securities", kinds: ["security", "issuer"], one: "security", many: "securities" },
};
export const WHEN_ALERTS_COME = "An alert comes when a newly loaded filing has something on a member of the list: a manager's new " +
  "or amended holdings, or anyone's trade in a security. What was loaded before you began to watch raises none.";
const FIRST_NAME = "Favourites";
const NAME = /^[\p{L}\p{N}][\p{L}\p{N} _\-.&']*$/u;

export const watchlistPath = (name) => `/watchlists/${encodeURIComponent(name)}`;
export const watchlistHref = (page, name) => page.href(["watchlists", name]);
export const isCalled = (list, name) => list.name.toLowerCase() === name.trim().replace(/\s+/g, " ").toLowerCase();

export function contentsOf({ holders, securities, screens }) {
  const parts = [[holders.length, "manager"], [securities.length, "security", "securities"], [screens.length, "screen"]];
  return parts.filter(([number]) => number).map((part) => plural(...part)).join(", ") || "Nothing yet";
}

export const addMember = (page, name, role, node) => page.api.post(`${watchlistPath(name)}/members`, { [ROLES[role].list]: [handleOf(node)] });
export const removeMember = (page, name, role, { asked }) => page.api.delete(withQuery(`${watchlistPath(name)}/members`, { role, member: asked }));

/** A form that calls `make(name)` with a name that none of `lists` has. */
export function newListForm(lists, verb, make, value) {
  const input = h("input", { required: true, maxlength: 60, value, autocomplete: "off" });
  return form(verb, () => {
    const name = input.value.trim();
    if (!NAME.test(name)) throw new Error("Begin the name with a letter or a digit. It may also have spaces and _ - . & '");
    if (lists.some((list) => isCalled(list, name))) throw new Error(`There is a watchlist “${name}” already.`);
    return make(name);
  }, field("Name of a new watchlist", input));
}

export function watchButton(page, node) {
  const role = ROLES.holder.kinds.includes(node.kind) ? "holder" : "security";
  const button = h("button.watch", { type: "button", "aria-haspopup": "dialog", onclick }, "Watch");

  async function read() {
    const lists = await page.api.get("/watching", { role, node: handleOf(node) });
    const isWatched = lists.some(({ members }) => members.length);
    show(button, isWatched ? "Watching" : "Watch").classList.toggle("on", isWatched);
    return lists;
  }

  function onclick() {
    const body = h("div.stack");
    const status = h("p.muted", { role: "status" });

    async function draw(said) {
      const lists = await read();
      const refocus = markFocus(body);
      const make = async (name) => draw([`Added to ${name}.`, ...(await addMember(page, name, role, node)).warnings].join(" "));
      show(body,
        lists.length > 0 && h("ul.list.members", {}, lists.map(line)),
        newListForm(lists, "Watch on a new list", make, lists.length ? null : FIRST_NAME));
      show(status, said);
      refocus();
      return body;
    }

    function line({ name, has_webhook, members }) {
      const isOn = members.length > 0;
      async function toggle() {
        for (const member of members) await removeMember(page, name, role, member);
        if (!isOn) await addMember(page, name, role, node);
        await draw(isOn ? `Removed from ${name}.` : `Added to ${name}.`);
      }
      const notes = [isOn && `Has ${members.map((member) => member.name).join(", ")}`, has_webhook && "Its alerts go to another system, so only whoever runs this service can change it"];
      return h("li", {},
        h("div", {}, h("a.title", { href: watchlistHref(page, name) }, name), notes.filter(Boolean).map((note) => h("div.muted.small", {}, note))),
        !has_webhook && action(isOn ? "Watching" : "Watch", toggle, { class: isOn ? "watch on" : "watch", "aria-label": `Watch on ${name}`, "aria-pressed": String(isOn) }));
    }

    drawer(`Watch ${node.display_name ?? node.name}`, later(draw), status, footnote(WHEN_ALERTS_COME));
  }

  read().catch(() => {}); // The panel says why, if it is opened.
  return button;
}
