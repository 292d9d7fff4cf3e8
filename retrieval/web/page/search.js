import { call, picture } from "./api.js";
import { button, byId, fill, make, plural, reporting, turns } from "./dom.js";
import { hideViewer, isSlide, view } from "./viewer.js";

const form = byId("search-form");
const nextTurn = turns();
let onlyDocument = null;

export function setUpSearch() {
  form.onsubmit = reporting(async (event) => {
    event.preventDefault();
    await run(event.submitter?.value === "ask");
  });
  byId("only").onclick = () => narrowTo(null);
}

export function narrowTo(documentId, title) {
  onlyDocument = documentId;
  Object.assign(byId("only"), { hidden: !documentId, textContent: `Only ${title} ×` });
  location.hash = "search";
  if (form.elements.query.value) form.requestSubmit();
}

async function run(asking) {
  const isCurrent = nextTurn();
  const { query, year_from, year_to, author, source, rerank } = form.elements;
  const year = (input) => (input.value ? input.valueAsNumber : null);
  const request = {
    [asking ? "question" : "query"]: query.value,
    year_from: year(year_from),
    year_to: year(year_to),
    author: author.value,
    source: source.value,
    documents: onlyDocument ? [onlyDocument] : null,
    rerank: rerank.checked,
  };
  fill(byId("progress"), asking ? "Asking…" : "Searching…");
  const result = await call("POST", asking ? "/ask" : "/search", request).finally(() => {
    if (isCurrent()) fill(byId("progress"));
  });
  if (!isCurrent()) return;
  const rewritten = result.rewrites?.length ? `. Also searched: ${result.rewrites.join("; ")}` : "";
  fill(byId("progress"), result.hits.length ? plural(result.hits.length, "hit") : "Nothing matches", rewritten);
  const notices = result.skipped.map((reason) => make("p", { className: "notice" }, reason));
  fill(byId("answer"), notices, asking && answerCard(result));
  fill(byId("hits"), result.hits.map((hit, place) => hitCard(hit, place, result.query ?? result.question)));
  hideViewer();
  if (result.hits.length) await choose(result.hits[0], 0);
}

function choose(hit, place, pageNo) {
  [...byId("hits").children].forEach((card, at) => card.classList.toggle("chosen", at === place));
  return view(hit, pageNo);
}

function answerCard({ answered, answer, citations, hits }) {
  const links = citations.map(({ label, title, page_no, hit }) =>
    button(`[${label}] ${title}${page_no ? `, page ${page_no}` : ""}`, () => choose(hits[hit], hit, page_no), {
      className: "link",
    }),
  );
  return make("div", { className: answered ? "card answer" : "notice" }, make("p", { className: "text" }, answer), links);
}

function hitCard(hit, place, query) {
  const about = hit.paper_metadata;
  const passage = Array.from(hit.section_content).slice(hit.start - hit.content_start, hit.end - hit.content_start);
  const facts = [
    hit.source,
    hit.page_no && `${isSlide(hit) ? "slide" : "page"} ${hit.page_no}`,
    (about.authors_ko ?? about.authors_en)?.slice(0, 3).join(", "),
    about.publication_year,
    hit.also_in.length && `also in ${plural(hit.also_in.length, "other document")}`,
    hit.source_query !== query && `found by “${hit.source_query}”`,
  ];
  const open = async () => {
    await choose(hit, place);
    byId("viewer").scrollIntoView({ block: "nearest" });
  };
  return make(
    "article",
    { className: "card" },
    make(
      "div",
      { className: "row" },
      make("h2", {}, button(about.title, open, { className: "link" })),
      make("span", { className: "chip", title: "Relevance" }, hit.relevance_score.toFixed(2)),
    ),
    make("p", { className: "quiet" }, facts.filter(Boolean).join(" · ")),
    hit.outdated && make("p", { className: "notice" }, "Outdated: a newer version of this file could not be indexed."),
    make(
      "div",
      { className: "beside" },
      make("p", { className: "text passage" }, withWords(passage.join(""), query)),
      about.toc_tree && make("pre", { className: "contents", title: "Contents" }, about.toc_tree),
    ),
    make("div", { className: "related" }, hit.related_images.map(figure), hit.related_tables.map(table)),
    about.summary && make("details", {}, make("summary", {}, "Summary"), make("p", {}, about.summary)),
    button("Search only this document", () => narrowTo(hit.document_id, about.title), { className: "link quiet" }),
  );
}

/** Marks the query's words. Korean ones carry particles, so their beginnings count too. */
function withWords(text, query) {
  const words = (query.normalize("NFC").match(/[\p{L}\p{N}]{2,}/gu) ?? []).slice(0, 30);
  const patterns = words.flatMap((word) => {
    if (/^[가-힣]/.test(word)) return [word, word.replace(/(?<=..)[은는이가을를의에와과도로]$/, "")];
    return word.length > 3 || /^[A-Z\d]+$/.test(word) ? [`(?<![a-z\\d])${word}`] : [];
  });
  if (!patterns.length) return text;
  const parts = text.split(new RegExp(`(${patterns.join("|")})`, "iu"));
  return parts.map((part, at) => (at % 2 ? make("b", {}, part) : part));
}

function figure({ image_path, description }) {
  const element = make("figure", {}, make("figcaption", {}, description));
  picture(image_path, description ?? "A figure").then(
    (image) => element.prepend(image),
    (error) => element.prepend(make("p", { className: "quiet" }, error.message)),
  );
  return element;
}

function table({ cells, header_rows, description, truncated }) {
  const rows = [];
  const taken = new Set();
  for (const { text, row, column, row_span = 1, column_span = 1 } of cells) {
    while (rows.length <= row) rows.push({ element: make("tr"), next: 0 });
    // Empty cells may be left out, and those under a taller cell always are.
    for (let at = rows[row].next; at < column; at++) {
      if (!taken.has(`${row} ${at}`)) rows[row].element.append(make("td"));
    }
    for (let down = 1; down < Math.min(row_span, cells.length); down++) {
      for (let across = 0; across < column_span; across++) taken.add(`${row + down} ${column + across}`);
    }
    rows[row].element.append(make(row < header_rows ? "th" : "td", { rowSpan: row_span, colSpan: column_span }, text));
    rows[row].next = column + column_span;
  }
  const caption = [description, truncated && "(first rows)"].filter(Boolean).join(" ");
  const grid = make("table", {}, rows.map((row) => row.element));
  return make("figure", {}, make("div", { className: "grid" }, grid), make("figcaption", {}, caption));
}
