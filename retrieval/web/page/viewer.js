// The chosen hit in its place: on its PDF page, in its section, or in the whole document.

import { call, documentPath, picture } from "./api.js";
import { button, byId, fill, make, turns, withSpan } from "./dom.js";

const nextTurn = turns();

export function hideViewer() {
  nextTurn();
  byId("viewer").hidden = true;
}

// A slide has a page number, but nothing draws it.
export function isSlide(hit) {
  return /\.pptx$/i.test(hit.source);
}

export function view(hit, pageNo = hit.page_no) {
  return pageNo && !isSlide(hit) ? showPage(hit, pageNo) : showSection(hit, hit.chunk_index, 0);
}

export async function read(documentId, hit) {
  const whole = await call("GET", documentPath(documentId));
  const text = whole.text ?? "";
  const dialog = byId("reading");
  fill(dialog.querySelector("h2"), whole.title);
  fill(dialog.querySelector(".text"), hit?.token === whole.token ? withSpan(text, hit.start, hit.end) : text);
  dialog.showModal();
  dialog.querySelector("mark")?.scrollIntoView({ block: "center" });
}

function show(hit, place, actions, ...content) {
  const whole = button("Whole document", () => read(hit.document_id, hit));
  const bar = make("div", { className: "row" }, make("strong", {}, place), actions, whole);
  fill(byId("viewer"), bar, make("div", { className: "content" }, ...content));
  byId("viewer").hidden = false;
  const [scrolling, mark] = [".content", "mark"].map((selector) => byId("viewer").querySelector(selector));
  if (mark) scrolling.scrollTop = mark.getBoundingClientRect().top - scrolling.getBoundingClientRect().top - 160;
}

async function showPage(hit, pageNo) {
  const isCurrent = nextTurn();
  const path = documentPath(hit.document_id);
  try {
    const [image, place] = await Promise.all([
      picture(`${path}/pages/${pageNo}?token=${hit.token}`, `Page ${pageNo} of ${hit.source}`),
      call("GET", `${path}/highlight?chunk_index=${hit.chunk_index}&token=${hit.token}`),
    ]);
    if (!isCurrent()) return;
    const marks = place.page_no === pageNo ? place.boxes.map((box) => markAt(box, place)) : [];
    const asText = button("Section", () => showSection(hit, hit.chunk_index, 0));
    show(hit, `Page ${pageNo}`, asText, make("div", { className: "page" }, image, marks));
  } catch (error) {
    // The text is in the index even when the file is gone.
    if (isCurrent()) await showSection(hit, hit.chunk_index, 0, `The page cannot be shown. ${error.message}`);
  }
}

function markAt(box, { width, height }) {
  const mark = make("mark");
  Object.assign(mark.style, {
    left: `${(100 * box.left) / width}%`,
    top: `${(100 * box.top) / height}%`,
    width: `${(100 * (box.right - box.left)) / width}%`,
    height: `${(100 * (box.bottom - box.top)) / height}%`,
  });
  return mark;
}

async function showSection(hit, chunkIndex, step, notice) {
  const isCurrent = nextTurn();
  const query = `chunk_index=${chunkIndex}&step=${step}&token=${hit.token}`;
  const section = await call("GET", `${documentPath(hit.document_id)}/section?${query}`);
  if (!isCurrent()) return;
  const actions = [
    button("Previous", () => showSection(hit, section.chunk_index, -1), { disabled: !section.has_previous }),
    button("Next", () => showSection(hit, section.chunk_index, 1), { disabled: !section.has_next }),
    hit.page_no && !isSlide(hit) && button("Page", () => view(hit)),
  ];
  const text = withSpan(section.text, hit.start - section.start, hit.end - section.start);
  const warning = notice && make("p", { className: "notice" }, notice);
  show(hit, section.section_path.at(-1) ?? hit.source, actions, warning, make("p", { className: "text" }, text));
}
