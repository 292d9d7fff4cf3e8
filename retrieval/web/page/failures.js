// Why a document failed, and the remedies that can be followed on the page.

import { Button } from "./controls.js";
import { html } from "./html.js";
import { reindex } from "./jobs.js";
import { ask, state } from "./state.js";
import { t } from "./strings.js";

const ENCODINGS = ["cp949", "utf-16", "cp1252", "shift_jis", "gb18030"];

/** `of` is a document of the list or a job. */
export function Failure({ of }) {
  const { code, message, document_id } = of;
  const Remedy = document_id && !state.status?.read_only && { TEXT_DECODE_FAILED: Encodings, OCR_REQUIRED: Ocr }[code];
  const known = t.failures[code] ?? t.errors[code];
  return html`
    <div class="failure">
      <p>${known ?? message}</p>
      ${Remedy && html`<${Remedy} of=${of} />`}
      ${!Remedy && known && message && html`<details><summary>${code}</summary><p lang="en">${message}</p></details>`}
    </div>
  `;
}

export function UnreadPages({ of }) {
  const canMend = state.status?.has_ocr && !state.status.read_only;
  return html`<p class="quiet">${t.unreadPages(of.unread_pages.length)} ${canMend && html`<${Ocr} of=${of} />`}</p>`;
}

function Encodings({ of }) {
  const onSubmit = (event) => {
    event.preventDefault();
    reindex(of, { encoding: event.target.elements.encoding.value });
  };
  return html`
    <form class="remedy" onSubmit=${onSubmit}>
      <select name="encoding" aria-label=${t.encoding}>
        ${ENCODINGS.map((name) => html`<option value=${name}>${t.encodings[name]}</option>`)}
      </select>
      <button>${t.readAgain}</button>
    </form>
  `;
}

function Ocr({ of }) {
  if (!state.status?.has_ocr) return html`<p class="quiet">${t.noOcr}</p>`;
  const onClick = async () => {
    const choices = [{ label: t.readWithOcr, value: true, style: "primary" }];
    if ((await ask({ title: t.readWithOcr, text: t.ocrStaysOn, choices }))?.value) reindex(of, { ocr: true });
  };
  return html`<${Button} onClick=${onClick}>${t.readWithOcr}<//>`;
}
