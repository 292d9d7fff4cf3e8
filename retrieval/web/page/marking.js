// Finds and marks a query's words in a text.

import { html } from "./html.js";

const MOST_WORDS = 30;
const SNIPPET = { latin: 300, korean: 170 }; // characters
const COMMON = new Set(
  "a an and are as at be by did do does for from how in is it of on or that the to was what when where which who why with".split(" "),
);
const KOREAN_ENDING = /(?<=[가-힣]{2}|[a-z\d])(?:에서는|으로는|에서|으로|에게|에는|부터|까지|이란|인가요?|하나요|하는|[은는이가을를의에와과도로란])$/i;

/** A pattern for the query's words, or null. It allows for Korean particles and English endings. */
export function wordPattern(query = "") {
  const words = query.normalize("NFC").match(/[\p{L}\p{N}]+(?:[-.,]\p{N}+)*[+#]*/gu) ?? [];
  const wanted = words.filter((word) => word.length > 1 && !COMMON.has(word.toLowerCase())).slice(0, MOST_WORDS);
  const patterns = wanted.map((word) => {
    const literal = word.replace(/[+]/g, "\\+").replace(/[-.,]/g, "[-.,]?");
    if (/[가-힣]/.test(word)) return `${literal}|${literal.replace(KOREAN_ENDING, "")}`;
    const stem = literal.replace(/(?<=[a-z]{4})(?:ing|ed|es|e|s)$/i, "");
    return `(?<![a-z\\d])${stem}${/[a-z]{4}$/i.test(stem) ? "[a-z]*" : "s?(?![a-z])"}`;
  });
  return patterns.length ? new RegExp(`(${patterns.join("|")})`, "giu") : null;
}

export function withWords(text, pattern) {
  return pattern ? text.split(pattern).map((part, at) => (at % 2 ? html`<mark>${part}</mark>` : part)) : text;
}

/** The part of a text that holds most of the different words. */
export function snippet(text, pattern) {
  const length = /[가-힣]/.test(text) ? SNIPPET.korean : SNIPPET.latin;
  const lead = Math.round(length / 5); // ahead of the first match
  const matches = pattern ? [...text.matchAll(pattern)].slice(0, 300) : [];
  let best = { start: 0, count: 0 };
  for (const { index } of matches) {
    const near = matches.filter((match) => match.index >= index && match.index < index + length - lead);
    const count = new Set(near.map(([word]) => word.toLowerCase())).size;
    if (count > best.count) best = { start: index, count };
  }
  const wanted = Math.max(0, Math.min(best.start - lead, text.length - length));
  const start = wanted && wanted + text.slice(wanted, best.start).search(/\s|$/);
  const rest = text.slice(start).trim();
  const shown = rest.length > length ? `${rest.slice(0, length).replace(/\s\S{0,30}$/, "")} …` : rest;
  return `${start ? "… " : ""}${shown}`.toWellFormed();
}

/** Cuts a text at offsets from the server, which counts code points where JavaScript counts UTF-16 units. */
export function cutAt(text, start, end) {
  const letters = Array.from(text);
  const [from, to] = [Math.max(0, start), Math.max(0, end)];
  return [letters.slice(0, from), letters.slice(from, to), letters.slice(to)].map((part) => part.join(""));
}
