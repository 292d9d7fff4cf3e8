import { call, documentPath, upload } from "./api.js";
import { button, byId, fill, make, plural, reporting, turns } from "./dom.js";
import { showGraph } from "./graph.js";
import { narrowTo } from "./search.js";
import { read } from "./viewer.js";

const POLL_MILLISECONDS = 700;
const STATES = { queued: "Queued", running: "Indexing", cancelling: "Cancelling", done: "Indexed", cancelled: "Cancelled" };
const nextTurn = turns();
const followed = new Map(); // each open job's line, by the job's id
let limitMb = Infinity;
let hasGraphs = false;
let sending = Promise.resolve();

export async function setUpDocuments() {
  byId("files").onchange = (event) => {
    add([...event.target.files]);
    event.target.value = "";
  };
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("drop").classList.add("over");
  });
  addEventListener("dragleave", () => byId("drop").classList.remove("over"));
  addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    byId("drop").classList.remove("over");
    location.hash = "documents";
    add([...event.dataTransfer.files]);
  });
  byId("failed-only").onchange = reporting(() => list());
  poll();
  const status = await showTotals();
  if (!status.documents && !location.hash) location.hash = "documents";
  for (const job of (await call("GET", "/jobs")).jobs.filter(isOpen).reverse()) follow(job, jobLine(job.source));
}

export async function refresh() {
  await showTotals();
  await list();
}

async function showTotals() {
  const status = await call("GET", "/status");
  limitMb = status.upload_mb;
  hasGraphs = status.has_graphs;
  fill(byId("size-limit"), `, up to ${limitMb} MB each`);
  const failed = status.failed ? `, ${status.failed} failed` : "";
  fill(byId("totals"), `${plural(status.documents, "document")}, ${plural(status.chunks, "chunk")}${failed}`);
  return status;
}

async function list(after = "") {
  const isCurrent = nextTurn();
  const query = new URLSearchParams({ after, ...(byId("failed-only").checked && { state: "failed" }) });
  const page = await call("GET", `/documents?${query}`);
  if (!isCurrent()) return;
  const body = byId("documents").tBodies[0];
  fill(body, after ? [...body.rows] : [], page.documents.map(documentRow));
  Object.assign(byId("more"), { hidden: !page.next, onclick: reporting(() => list(page.next)) });
}

function documentRow(entry) {
  const { document_id: id, title, source, searchable } = entry;
  const remove = async () => {
    if (!confirm(`Take ${source} out of the index?`)) return;
    await call("DELETE", documentPath(id));
    await refresh();
  };
  const reindex = async () => follow(await call("POST", `${documentPath(id)}/reindex`), jobLine(source));
  const name = searchable ? button(title, () => read(id), { className: "link" }) : title;
  const notes = [
    entry.code && searchable && "The older version is still served.",
    entry.unread_pages.length && `No usable text on ${plural(entry.unread_pages.length, "page")}.`,
  ];
  return make(
    "tr",
    {},
    make("td", {}, name, title !== source && make("div", { className: "quiet" }, source)),
    make("td", {}, describe(entry), make("div", { className: "quiet" }, notes.filter(Boolean).join(" "))),
    make("td", {}, String(entry.chunks)),
    make(
      "td",
      { className: "actions" },
      button("Search", () => narrowTo(id, title), { disabled: !searchable }),
      hasGraphs && button("Graph", () => showGraph(id, title), { disabled: !searchable }),
      button("Re-index", reindex),
      button("Delete", remove),
    ),
  );
}

function describe({ state, code, message }) {
  return STATES[state] ?? make("span", { className: "failed" }, code ? `${code}: ${message}` : message);
}

function jobLine(name) {
  const line = { bar: make("progress", { value: 0, ariaLabel: name }), note: make("span", {}, "Waiting") };
  byId("jobs").prepend(make("li", { className: "row" }, make("strong", {}, name), line.bar, line.note));
  return line;
}

function add(files) {
  for (const file of files) {
    const line = jobLine(file.name);
    sending = sending.then(() => send(file, line)).catch((error) => update(line, error));
  }
}

async function send(file, line) {
  // A browser that is refused halfway through sending sees only a broken connection.
  if (file.size > limitMb * 2 ** 20) {
    throw Object.assign(new Error(`The file is larger than ${limitMb} MB.`), { code: "LIMIT_EXCEEDED" });
  }
  fill(line.note, "Sending");
  follow(await upload(file, (share) => (line.bar.value = share)), line);
}

const isOpen = (job) => ["queued", "running", "cancelling"].includes(job.state);

function follow(job, line) {
  followed.set(job.job_id, line);
  update(line, job);
}

function update(line, job) {
  fill(line.note, describe(job));
  if (isOpen(job)) line.bar.removeAttribute("value");
  else Object.assign(line.bar, { value: 1, hidden: job.state !== "done" });
}

async function poll() {
  try {
    let ended = false;
    // Jobs end in about the order that they came, so the oldest few are enough to ask about.
    for (const [id, line] of [...followed].slice(0, 20)) {
      const job = await call("GET", `/jobs/${id}`);
      update(line, job);
      if (!isOpen(job)) ended = followed.delete(id);
    }
    if (ended) await refresh();
  } catch {
    // The server may be restarting, and its jobs outlive that.
  }
  setTimeout(poll, POLL_MILLISECONDS);
}
