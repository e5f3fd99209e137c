// What an answer says on the strength of one source. Nothing else of it may be marked in that source.
import { references } from "../../prose.js";

const CITATIONS = /((?: ?\[Data: [^\]]*\])+)/;
const ONLY_CITATIONS = /^\W*(?:Sources?\W*)?(?:\[Data: [^\]]*\]\W*)+$/;
// A quotation that stands alone runs up to its citation, whatever quotation marks it has inside.
const QUOTATION = /(?<!\p{L},? )“(?:(?!\[Data: ).)*”(?= ?\[Data: )|“[^“”]*”|"[^"]*"/gu;
const BETWEEN_SENTENCES = /(?<=[.!?][”")*]*(?: ?\[Data: [^\]]*\])*) (?!\[Data: |[\p{Ll}\d(])/u;

/** A table's row counts as one sentence, and none ends inside a quotation. */
function sentencesOf(line) {
  if (line.startsWith("|")) return [line];
  const held = line.replace(QUOTATION, (quote) => quote.replace(/(?<=[.!?][”")*]*) /g, "\0"));
  return held.split(BETWEEN_SENTENCES).map((sentence) => sentence.replaceAll("\0", " "));
}

/** A citation answers for the words back to the one before it, and a sentence's last for its end too. */
function claimsOf(sentence) {
  const parts = sentence.split(CITATIONS);
  const end = parts.pop();
  return parts.flatMap((citation, n) => (n % 2 ? { citation, text: parts[n - 1] + citation + (n === parts.length - 1 ? end : "") } : []));
}

/** The sentences and rows of `answer`, which is Markdown, that cite `source`. Each is a line, with its citation. */
export function citing(answer, source) {
  const claims = [];
  let [above, isEnded] = [[], false];
  for (const line of answer.split("\n").map((line) => line.trim())) {
    // A citation on a line of its own is that of the table or the paragraph above it.
    if (ONLY_CITATIONS.test(line)) claims.push(...above.map((text) => ({ citation: line, text })));
    else claims.push(...sentencesOf(line).flatMap(claimsOf));
    if (CITATIONS.test(line) || (line && isEnded)) above = [];
    if (line && !CITATIONS.test(line)) above.push(line);
    isEnded = !line;
  }
  const isOwn = ({ type, number }) => type === source.type && number === source.number;
  return claims.filter(({ citation }) => references(citation).some(isOwn)).map(({ text }) => text).join("\n");
}
