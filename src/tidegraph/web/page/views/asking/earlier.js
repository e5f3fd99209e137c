// The conversations, the latest first. A search finds single answers, wherever they stand in one.
import { h, show } from "../../dom.js";
import { count, moment } from "../../format.js";
import { action } from "../../forms.js";
import { remembered } from "../../history.js";
import { card, later } from "../../parts.js";

const [FIRST, STEP, TYPING_PAUSE_MS] = [8, 50, 200];

export function earlierAnswers(page) {
  const state = remembered("earlier answers");
  const place = h("div");
  const find = h("input", { type: "search", placeholder: "Find", "aria-label": "Search earlier answers", maxlength: 200, value: state.search, oninput });
  let timer;

  function item({ explanation_id, question, typed, reading, turns, first_question, created_at, is_season_report }, isFound) {
    const words = typed ?? question;
    const [title, note] = isFound || turns === 1 ? [words, reading] : [first_question, `${count(turns)} questions, the last “${words}”`];
    return h("li", {}, h("div", {},
      h("div", {}, h("a", { href: page.href([is_season_report ? "season" : "answer", explanation_id]) }, title)),
      h("div.muted.small.clamp", {}, moment(created_at), note && ` · ${note}`)));
  }

  async function listing() {
    const list = h("ul.list");
    const more = action("Show more", async () => (await extend(STEP))[0]?.querySelector("a").focus(), { class: "link more" });
    const search = state.search?.trim();

    async function extend(size) {
      const found = await page.api.get("/explanations", { search, last_turns: !search, offset: list.childElementCount, limit: size + 1 });
      const items = found.slice(0, size).map((one) => item(one, Boolean(search)));
      list.append(...items);
      more.hidden = found.length <= size;
      state.shown = Math.min(list.childElementCount, 10 * STEP);
      return items;
    }

    await extend(Math.max(state.shown ?? 0, FIRST));
    return list.childElementCount ? [list, more] : h("p.muted", { role: "status" }, search ? "No answer has those words." : "Nothing has been asked yet.");
  }

  function oninput() {
    Object.assign(state, { search: find.value, shown: FIRST });
    clearTimeout(timer);
    timer = setTimeout(() => show(place, later(listing)), TYPING_PAUSE_MS);
  }

  return card("Earlier answers", find, show(place, later(listing)));
}
