// Sends files one after another, and asks what to do about a name that the index already has.

import { call, failure, upload, withQuery } from "./api.js";
import { addJobs, changeJob, isOpen, isUnsent } from "./jobs.js";
import { ask, navigate, NO_DOCUMENT, state } from "./state.js";
import { formatTime, t } from "./strings.js";

const MOST_OFFERED = 5;
const KEEP_BOTH = {};

let queue = Promise.resolve();

export function sendFiles(files) {
  const keys = addJobs(files.map((file) => ({ source: file.name.normalize("NFC"), state: "waiting", isUpload: true })));
  const batch = { left: files.length, choice: null };
  files.forEach((file, at) => {
    const fail = ({ code, message }) => changeJob(keys[at], { state: "failed", code, message });
    queue = queue.then(() => send(file, keys[at], batch)).catch(fail);
  });
}

/** Files may be dropped anywhere on the page. */
export function acceptDrops() {
  const setDragging = (isOver) => document.body.classList.toggle("dragging", isOver);
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    setDragging(true);
  });
  addEventListener("dragleave", () => setDragging(false));
  addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    setDragging(false);
    if (state.status?.read_only) return;
    navigate({ view: "documents", ...NO_DOCUMENT });
    sendFiles([...event.dataTransfer.files]);
  });
  addEventListener("beforeunload", (event) => state.jobs.some(isUnsent) && event.preventDefault());
}

async function send(file, key, batch) {
  batch.left -= 1;
  // A browser that is refused halfway through sending sees only a broken connection.
  const limit = state.status?.upload_mb ?? Infinity;
  if (file.size > limit * 2 ** 20) throw failure(null, t.tooLarge(limit));
  const target = await chooseTarget(file.name.normalize("NFC"), batch);
  if (!target) return changeJob(key, { state: "skipped" });
  changeJob(key, { state: "sending", sent: 0 });
  changeJob(key, await upload(file, target.document_id, (sent) => changeJob(key, { sent })));
}

/** Resolves to the document to replace, to KEEP_BOTH, or to null if the file is to be skipped. */
async function chooseTarget(name, batch) {
  const { documents } = await call("GET", withQuery("documents", { name, sort: "updated", descending: true, limit: 1000 }));
  const queued = state.jobs.filter((job) => job.job_id && isOpen(job) && job.source === name);
  const byId = new Map([...queued, ...documents.filter((each) => each.source === name)].map((each) => [each.document_id, each]));
  const same = [...byId.values()].slice(0, MOST_OFFERED);
  if (!same.length) return KEEP_BOTH;
  // A failed upload has nothing to lose.
  if (same.length === 1 && same[0].uploaded && same[0].state === "failed" && !same[0].searchable) return same[0];
  if (batch.choice && same.length === 1) return { replace: same[0], keep: KEEP_BOTH, skip: null }[batch.choice];
  const label = (each) => (same.length > 1 ? t.replaceOne(each.title ?? name, formatTime(each.updated_at)) : t.replace);
  const answer = await ask({
    title: t.sameName(name),
    text: same.some((each) => each.uploaded === false) ? `${t.replaceExplained} ${t.folderWins}` : t.replaceExplained,
    cancelLabel: t.skip,
    choices: [{ label: t.keepBoth, value: KEEP_BOTH }, ...same.map((each) => ({ label: label(each), value: each, style: "primary" }))],
    forAllLabel: batch.left > 0 && t.sameForRest,
  });
  if (answer?.forAll) batch.choice = !answer.value ? "skip" : answer.value === KEEP_BOTH ? "keep" : "replace";
  return answer?.value;
}
