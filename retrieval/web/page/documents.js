// The documents view: uploads, and the list with its filter, order and actions.

import { withQuery } from "./api.js";
import { Button, DocumentLink, Problem } from "./controls.js";
import { Failure, UnreadPages } from "./failures.js";
import { html, useEffect, useLayoutEffect, useRef } from "./html.js";
import { isOpen, reindex, remove } from "./jobs.js";
import { useJson } from "./resources.js";
import { search } from "./search.js";
import { focusSoon, navigate, state } from "./state.js";
import { formatTime, t } from "./strings.js";
import { UploadPanel } from "./upload-panel.js";

const ROWS = 50;
const TYPING_MILLISECONDS = 200;
const ORDERS = {
  title: { sort: "title" },
  name: { sort: "name" },
  newest: { sort: "updated", descending: true },
  oldest: { sort: "updated" },
  longest: { sort: "chunks", descending: true },
};

export function DocumentsView() {
  const { name, state: wanted, order } = state.route;
  const skip = state.route.skip ?? 0;
  // In these orders, `after` is the number of documents to skip.
  const query = { name, state: wanted, ...(ORDERS[order] ?? ORDERS.title), after: skip, limit: ROWS };
  const list = useJson(withQuery("documents", query), { keep: true });
  const { documents = [], total = 0 } = list.data ?? {};
  useEffect(() => {
    if (list.data && !documents.length && skip) navigate({ skip: Math.max(0, Math.ceil(total / ROWS) - 1) * ROWS }, { replace: true });
  }, [list.data]);
  const turn = (step) => {
    navigate({ skip: skip + step * ROWS });
    focusSoon(() => document.getElementById("shown"));
  };
  return html`
    ${canWrite() && html`<${UploadPanel} />`}
    <${ListControls} />
    <${Problem} of=${list} />
    <p id="shown" class="quiet" role="status" tabindex="-1">
      ${list.data && (total ? t.shown(skip + 1, skip + documents.length, total) : t[name || wanted ? "noneMatch" : "noneYet"])}
    </p>
    <ul id="documents" aria-label=${t.documents} aria-busy=${list.loading}>
      ${documents.map((entry) => html`<${Row} key=${entry.document_id} entry=${entry} />`)}
    </ul>
    ${total > ROWS && html`
      <div class="choices">
        <${Button} off=${!skip} onClick=${() => turn(-1)}>${t.previous}<//>
        <${Button} off=${skip + ROWS >= total} onClick=${() => turn(1)}>${t.next}<//>
      </div>
    `}
  `;
}

const canWrite = () => state.status && !state.status.read_only;

function ListControls() {
  const { name, state: wanted, order } = state.route;
  const [box, timer] = [useRef(), useRef()];
  const narrow = (changes) => navigate({ ...changes, skip: null }, { replace: true });
  useLayoutEffect(() => void (document.activeElement !== box.current && (box.current.value = name ?? "")), [name]);
  useEffect(() => () => clearTimeout(timer.current), []);
  const onInput = () => {
    clearTimeout(timer.current);
    timer.current = setTimeout(() => narrow({ name: box.current.value }), TYPING_MILLISECONDS);
  };
  const choice = (label, key, value, labels) => html`
    <select aria-label=${label} value=${value} onChange=${(event) => narrow({ [key]: event.target.value })}>
      ${Object.entries(labels).map(([option, text]) => html`<option value=${option}>${text}</option>`)}
    </select>
  `;
  return html`
    <div class="toolbar list-controls">
      <input ref=${box} type="search" aria-label=${t.findDocument} placeholder=${t.findDocument} onInput=${onInput} />
      ${choice(t.state, "state", wanted ?? "", t.stateChoices)} ${choice(t.order, "order", order ?? "title", t.orders)}
    </div>
  `;
}

function Row({ entry }) {
  const { document_id: id, title, source, searchable } = entry;
  const job = state.jobs.find((each) => each.document_id === id && isOpen(each));
  const facts = [title !== source && source, searchable && t.chunks(entry.chunks), formatTime(entry.updated_at)];
  const onDelete = async (event) => {
    const row = event.target.closest("li");
    const neighbour = (row.nextElementSibling ?? row.previousElementSibling)?.querySelector("a, button");
    if (await remove(entry)) focusSoon(() => neighbour ?? document.getElementById("shown"));
  };
  const action = (text, onClick, off) => html`
    <${Button} label=${`${text}: ${title}`} off=${off} onClick=${onClick}>${text}<//>
  `;
  return html`
    <li class=${state.route.doc === id && "open"}>
      <div class="about">
        <strong>${searchable ? html`<${DocumentLink} to=${{ doc: id }}>${title}<//>` : title}</strong>
        <p class="quiet">${facts.filter(Boolean).join(" · ")}</p>
        ${(job || entry.state === "running") && html`<p class="busy">${t.states[job?.state ?? "running"]}</p>`}
        ${!job && entry.code && html`<${Failure} of=${entry} />`}
        ${!job && entry.code && searchable && html`<p class="quiet">${t.olderServed}</p>`}
        ${!job && entry.unread_pages.length > 0 && html`<${UnreadPages} of=${entry} />`}
      </div>
      <div class="actions">
        ${searchable && action(t.search, () => search({ only: id }))}
        ${canWrite() && [action(t.reindex, () => reindex(entry), Boolean(job)), action(t.delete, onDelete)]}
      </div>
    </li>
  `;
}
