// Figures and tables.

import { explain } from "./api.js";
import { html } from "./html.js";
import { usePicture } from "./resources.js";
import { update } from "./state.js";
import { t } from "./strings.js";

export const enlarge = (title, picture, table) => update({ enlarged: { title, picture, table } });

export function Picture({ path, alt }) {
  const { data, error } = usePicture(path);
  if (error) return html`<span class="quiet">${explain(error)}</span>`;
  return data ? html`<img src=${data} alt=${alt} />` : html`<span class="placeholder" role="img" aria-label=${alt} />`;
}

/** A picture that opens at full size. */
export function Figure({ path, caption }) {
  const title = caption || t.figure;
  return html`
    <button type="button" class="asset" title=${t.enlarge} onClick=${() => enlarge(title, path)}>
      <${Picture} path=${path} alt=${title} />
    </button>
  `;
}

/** Cells may come from any range of rows. `isMarked` takes a row's number. */
export function Grid({ cells, header_rows = 0, isMarked = () => false, show = (text) => text }) {
  const rows = new Map();
  const coveredTo = []; // for each column, the last row that a cell from above covers
  const lastRow = cells.reduce((last, cell) => Math.max(last, cell.row), 0);
  for (const cell of cells.toSorted((a, b) => a.row - b.row || a.column - b.column)) {
    const { text, row, column, row_span = 1, column_span = 1 } = cell;
    if (!rows.has(row)) rows.set(row, { children: [], next: 0 });
    const line = rows.get(row);
    // Empty cells may be left out, and those under a taller cell always are.
    for (let at = line.next; at < column; at++) if (!(coveredTo[at] >= row)) line.children.push(html`<td />`);
    for (let at = column; at < column + column_span; at++) coveredTo[at] = row + row_span - 1;
    const tag = row < header_rows && text ? "th" : "td";
    const rowSpan = Math.min(row_span, lastRow - row + 1);
    line.children.push(html`<${tag} rowspan=${rowSpan} colspan=${column_span}>${show(text)}<//>`);
    line.next = column + column_span;
  }
  const body = [...rows].map(([row, { children }]) => html`<tr class=${isMarked(row) && "passage"}>${children}</tr>`);
  return html`<table class="grid"><tbody>${body}</tbody></table>`;
}
