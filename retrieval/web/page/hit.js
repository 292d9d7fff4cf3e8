// One hit as a card: its matching words, and the figures and tables near it.

import { enlarge, Figure } from "./assets.js";
import { Button, DocumentLink } from "./controls.js";
import { html } from "./html.js";
import { cutAt, snippet, withWords } from "./marking.js";
import { state } from "./state.js";
import { t } from "./strings.js";

export const isSlides = (source) => /\.pptx$/i.test(source);

/** The part of the route that opens a hit. */
export function placeOf({ document_id, token, chunk_index, start, end, page_no }) {
  return { doc: document_id, token, chunk: chunk_index, start, end, page: page_no };
}

export function HitCard({ hit, pattern, search }) {
  const about = hit.paper_metadata;
  const isOpen = state.route.doc === hit.document_id && state.route.chunk === hit.chunk_index;
  const [, passage] = cutAt(hit.section_content, hit.start - hit.content_start, hit.end - hit.content_start);
  const path = hit.section_metadata.section_path;
  const [firstLine] = passage.split("\n", 1);
  const startsWithHeading = path.length > 0 && firstLine !== passage && firstLine.replace(/^#+ /, "") === path.at(-1);
  const body = startsWithHeading ? passage.slice(firstLine.length) : passage;
  const facts = [
    hit.source !== about.title && hit.source,
    hit.page_no && t[isSlides(hit.source) ? "slide" : "page"](hit.page_no),
    (about.authors_ko ?? about.authors_en)?.slice(0, 3).join(", "),
    about.publication_year,
    hit.also_in.length && t.alsoIn(hit.also_in.length),
  ].filter(Boolean);
  const section = path.join(" › ");
  return html`
    <li class=${isOpen ? "card hit open" : "card hit"}>
      <h2><${DocumentLink} to=${placeOf(hit)} aria-current=${isOpen || null}>${about.title}<//></h2>
      ${facts.length > 0 && html`<p class="quiet">${facts.join(" · ")}</p>`}
      ${hit.outdated && html`<p class="notice">${t.outdated}</p>`}
      ${section && html`<p class="section">${withWords(section, pattern)}</p>`}
      <p class="snippet">${withWords(snippet(body, pattern), pattern)}</p>
      <${Assets} hit=${hit} />
      <details>
        <summary>${t.aboutHit}</summary>
        ${about.summary && html`<p>${about.summary}</p>`}
        ${about.toc_tree && html`<pre class="contents">${about.toc_tree}</pre>`}
        <dl>
          <dt>${t.relevance}</dt><dd>${hit.relevance_score.toFixed(2)}</dd>
          ${hit.source_query !== state.route.q && html`<dt>${t.foundBy}</dt><dd>${hit.source_query}</dd>`}
          ${Object.entries(about.extra).map(([key, value]) => html`<dt>${key}</dt><dd>${asText(value)}</dd>`)}
        </dl>
        <${Button} onClick=${() => search({ only: hit.document_id })}>${t.searchOnlyThis}<//>
      </details>
    </li>
  `;
}

function Assets({ hit: { related_images: figures, related_tables: tables } }) {
  if (!figures.length && !tables.length) return null;
  return html`
    <div class="assets">
      ${figures.map(({ image_path, description }) => html`
        <${Figure} key=${image_path} path=${image_path} caption=${description} />
      `)}
      ${tables.map((table) => {
        const title = table.description || t.table;
        if (!table.cells.length) return table.table_image && html`<${Figure} path=${table.table_image} caption=${title} />`;
        return html`
          <button type="button" class="asset table" title=${t.enlarge} onClick=${() => enlarge(title, table.table_image, table)}>
            <strong>${title}</strong><span>${table.table_data.split("\n", 3).join("\n")}</span>
          </button>
        `;
      })}
    </div>
  `;
}

const asText = (value) => [value].flat().map((each) => (typeof each === "object" ? JSON.stringify(each) : each)).join(", ");
