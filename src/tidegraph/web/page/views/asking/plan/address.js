// A plan in an address.
import { tidied } from "./parts.js";

export const planHref = (page, plan, from) => page.href(["screen"], { plan: JSON.stringify(tidied(plan)), from });

const asList = (given) => (given == null ? [] : [given].flat());

/** The API takes shorter ways to write a screen, and the editor knows the long one. */
function spelledOut(screen) {
  for (const key of ["holders", "securities"].filter((key) => screen[key])) {
    const given = screen[key];
    const sets = typeof given === "object" && !Array.isArray(given) ? given : { any_of: given };
    screen[key] = Object.fromEntries(Object.entries(sets).map(([name, members]) =>
      [name, asList(members).map((one) => (typeof one === "object" ? spelledOut(one) : one))]));
  }
  for (const key of ["where", "having"]) screen[key] = asList(screen[key]).map((either) => (typeof either === "string" ? either.split(" or ") : asList(either)));
  return screen;
}

/** The plan that `text` holds, or null. It may have no question, since opening a link must never call a model. */
export function planIn(text, { kinds }) {
  try {
    const plan = tidied(JSON.parse(text));
    const fields = ["kind", "known_on", ...kinds[plan.kind]];
    asList(plan.screen).concat(asList(plan.further)).forEach(spelledOut);
    return Object.keys(plan).every((key) => fields.includes(key)) ? tidied(plan) : null;
  } catch {
    return null;
  }
}
