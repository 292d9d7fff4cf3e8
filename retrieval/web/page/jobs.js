// The uploads and re-indexes that this tab follows, and deletion. The list outlives a reload.

import { call, documentPath, reporting } from "./api.js";
import { announce, ask, navigate, NO_DOCUMENT, refresh, state, update } from "./state.js";
import { t } from "./strings.js";

const POLL_MILLISECONDS = 700;
const POLLED_AT_ONCE = 20; // jobs end in about the order that they came

export const isUnsent = (job) => ["waiting", "sending"].includes(job.state);
export const isOpen = (job) => isUnsent(job) || ["queued", "running", "cancelling"].includes(job.state);

export function setJobs(jobs) {
  sessionStorage.setItem("jobs", JSON.stringify(jobs));
  update({ jobs });
}

/** Adds jobs, and returns their keys. A job's other fields are those of the server's reply. */
export function addJobs(jobs) {
  const last = state.jobs.at(-1)?.key ?? 0;
  const added = jobs.map((job, at) => ({ ...job, key: Math.max(last, Date.now()) + 1 + at }));
  setJobs([...state.jobs, ...added]);
  return added.map((job) => job.key);
}

export function changeJob(key, changes) {
  setJobs(state.jobs.map((job) => (job.key === key ? { ...job, ...changes } : job)));
}

/** Takes up the jobs from before a reload and those that the server has open, and follows them to their end. */
export async function watchJobs() {
  const saved = JSON.parse(sessionStorage.getItem("jobs") ?? "[]");
  setJobs(saved.map((job) => (isUnsent(job) ? { ...job, state: "failed", code: "NOT_SENT" } : job)));
  const { jobs } = await call("GET", "jobs").catch(() => ({ jobs: [] }));
  const known = new Set(state.jobs.map((job) => job.job_id));
  const others = jobs.filter((job) => isOpen(job) && !known.has(job.job_id)).reverse();
  addJobs(others.map((job) => ({ ...job, isUpload: job.kind === "upload" })));
  poll();
}

async function poll() {
  let hasEnded = false;
  const waiting = state.offline ? [] : state.jobs.filter((job) => isOpen(job) && job.job_id);
  for (const { key, job_id, isUpload } of waiting.slice(0, POLLED_AT_ONCE)) {
    // Any other failure may pass, since jobs outlive a restart.
    const gone = (error) => error.code === "NOT_FOUND" && { state: "cancelled" };
    const job = await call("GET", `jobs/${job_id}`).catch(gone);
    if (!job) break;
    changeJob(key, job);
    hasEnded ||= !isOpen(job);
    if (job.state === "done" && !isUpload) announce(t.reindexed(job.source));
  }
  if (hasEnded) refresh();
  setTimeout(poll, POLL_MILLISECONDS);
}

export const reindex = reporting(async ({ document_id }, options = {}) => {
  const job = await call("POST", `${documentPath(document_id)}/reindex`, options);
  const earlier = state.jobs.findLast((each) => each.document_id === document_id && !isOpen(each));
  if (earlier) changeJob(earlier.key, job);
  else addJobs([job]);
});

/** Asks first. Resolves to whether the document was deleted. */
export const remove = reporting(async ({ document_id, source, uploaded }) => {
  const choices = [{ label: t.delete, value: true, style: "danger" }];
  const text = uploaded ? t.uploadIsErased : t.fileIsKept;
  if (!(await ask({ title: t.deleteQuestion(source), text, choices }))?.value) return false;
  await call("DELETE", documentPath(document_id));
  const { doc, only } = state.route;
  navigate({ ...(doc === document_id && NO_DOCUMENT), ...(only === document_id && { only: null }) }, { replace: true });
  setJobs(state.jobs.filter((job) => job.document_id !== document_id));
  update({ removals: state.removals + 1 });
  refresh();
  announce(t.deleted(source));
  return true;
});
