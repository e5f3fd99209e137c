// The files of an upload that would be in the collection twice.
import { named } from "./outcome.js";

/** Their `names`, and a `text` that says what each repeats. A file that takes the place of a loaded one adds nothing. */
export function repeatsIn({ files, copies, replaces, updates }) {
  const known = new Set([...replaces, ...updates]);
  const ofLoaded = new Set(copies.filter((name) => !known.has(name)));
  const others = files.filter(({ name, size }) => size > 0 && !ofLoaded.has(name));
  // A copy's name is mostly the longer one, as "a (1).pdf" is.
  const firstToKeep = (a, b) => known.has(b) - known.has(a) || a.length - b.length;
  const twins = [...Map.groupBy(others, ({ sha256 }) => sha256).values()].flatMap((alike) => {
    const [kept, ...rest] = alike.map(({ name }) => name).sort(firstToKeep);
    return rest.filter((name) => !known.has(name)).map((name) => ({ name, kept }));
  });
  const text = [
    ofLoaded.size && `The collection already has ${named([...ofLoaded])} under another name.`,
    twins.length && `In this upload, ${named(twins, ({ name, kept }) => `${name} is the same as ${kept}`)}.`,
  ].filter(Boolean).join(" ");
  return { names: [...ofLoaded, ...twins.map(({ name }) => name)], text };
}
