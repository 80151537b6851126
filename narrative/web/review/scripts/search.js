// How well a cause matches what was typed: by its name, a synonym or an ICD-10 range.

const ICD10_QUERY = /^[a-z]\d{1,2}(\.?\d{0,2})$/i;
const RESIDUAL_WIDTH = 1e6; // wider than any range, so that a specific cause comes first

function wordsOf(text) {
  const plain = text.normalize("NFD").replace(/[\p{M}'’]/gu, "").toLowerCase();
  return plain.match(/[\p{L}\p{N}]+/gu) ?? [];
}

// Anaemia, diarrhoea and tumour become anemia, diarrhea and tumor.
function american(word) {
  return word.replace(/[ao]e/g, "e").replace(/(?<=\w\w)our/, "or");
}

function startsWith(word, start) {
  // Half a British word, as in "diarrho", has no American form.
  return word.startsWith(start) || american(word).startsWith(american(start));
}

function isSame(typed, name) {
  return typed.map(american).join("") === wordsOf(name).map(american).join("");
}

function startsWordsOf(typed, name) {
  const words = wordsOf(name);
  return typed.every((start) => words.some((word) => startsWith(word, start)));
}

function matchWords(typed, cause) {
  for (const [tier, matches] of [[0, isSame], [2, startsWordsOf]]) {
    if (matches(typed, cause.name)) return { rank: tier, through: "" };
    const synonym = cause.synonyms.find((name) => matches(typed, name));
    if (synonym) return { rank: tier + 1, through: synonym };
  }
  return null;
}

// The first and last place that a code covers, with A00.00 at 0: J18 covers J18.00 to J18.99.
function placesOf(code) {
  const letter = code.toUpperCase().charCodeAt(0) - "A".charCodeAt(0);
  const digits = code.slice(1).replace(".", "");
  return ["0", "9"].map((filler) => letter * 10_000 + Number(digits.padEnd(4, filler)));
}

function matchCode(code, cause) {
  const [from, to] = placesOf(code);
  let best = null;
  for (const range of cause.ranges) {
    const ends = range.split("-");
    const first = placesOf(ends[0])[0];
    const last = placesOf(ends.at(-1))[1];
    const rank = last - first + (cause.residual ? RESIDUAL_WIDTH : 0);
    if (first <= to && from <= last && (!best || rank < best.rank)) best = { rank, through: range };
  }
  return best;
}

// Null, or a `rank` (lower is better) with the synonym or range `through` which the cause matched.
export function match(query, cause) {
  if (ICD10_QUERY.test(query)) return matchCode(query, cause);
  const typed = wordsOf(query);
  return typed.length ? matchWords(typed, cause) : null;
}
