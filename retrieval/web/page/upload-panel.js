// Where files are chosen, and how each upload stands.

import { Button, DocumentLink } from "./controls.js";
import { Failure } from "./failures.js";
import { html } from "./html.js";
import { isOpen, setJobs } from "./jobs.js";
import { focusSoon, state } from "./state.js";
import { t } from "./strings.js";
import { sendFiles } from "./uploads.js";

export function UploadPanel() {
  const uploads = state.jobs.filter((job) => job.isUpload);
  const onChange = (event) => {
    sendFiles([...event.target.files]);
    event.target.value = "";
  };
  return html`
    <label id="drop">
      <strong>${t.dropHere}</strong>
      <span class="quiet">${t.accepted(state.status.upload_mb)}</span>
      <input id="files" type="file" multiple onChange=${onChange} />
    </label>
    ${uploads.length > 0 && html`<${Uploads} uploads=${uploads} />`}
  `;
}

function Uploads({ uploads }) {
  const count = (...states) => uploads.filter((job) => states.includes(job.state)).length;
  const open = uploads.filter(isOpen).length;
  const counts = { all: uploads.length, open, done: count("done"), failed: count("failed"), skipped: count("skipped", "cancelled") };
  const failedFirst = uploads.toSorted((a, b) => (b.state === "failed") - (a.state === "failed"));
  const clear = () => {
    setJobs(state.jobs.filter(isOpen));
    focusSoon(() => document.getElementById("files"));
  };
  return html`
    <section id="uploads" class="card" aria-label=${t.uploads}>
      <div class="toolbar">
        <strong role="status">${t.uploadTotals(counts)}</strong>
        ${open < counts.all && html`<${Button} class="plain" onClick=${clear}>${t.clearFinished}<//>`}
      </div>
      <progress max=${counts.all} value=${counts.all - open} aria-label=${t.uploads} />
      <ul tabindex="0" aria-label=${t.uploads}>${failedFirst.map((job) => html`<${Upload} key=${job.key} job=${job} />`)}</ul>
    </section>
  `;
}

function Upload({ job }) {
  const name = job.state === "done" ? html`<${DocumentLink} to=${{ doc: job.document_id }}>${job.source}<//>` : job.source;
  const share = job.state === "sending" ? ` ${Math.round(100 * job.sent)}%` : "";
  return html`
    <li>
      <span>${name}</span>
      ${job.state === "failed" ? html`<${Failure} of=${job} />` : html`<span class="quiet">${t.states[job.state]}${share}</span>`}
    </li>
  `;
}
