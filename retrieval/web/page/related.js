// What the other documents add to a graph: related documents, and one entity across the corpus.

import { withQuery } from "./api.js";
import { DocumentLink, Problem } from "./controls.js";
import { html } from "./html.js";
import { useJson } from "./resources.js";
import { t } from "./strings.js";

const MOST_NAMES = 8;
const MOST_LISTED = 30;

const passageOf = (doc, { start, end, page_no }) => ({ doc, start, end, page: page_no, tab: "text" });

export function RelatedDocuments({ doc, link }) {
  const found = useJson(link("related"));
  if (!found.data?.documents.length) return html`<${Problem} of=${found} />`;
  const reason = (other, { kind, names, evidence }) => evidence
    ? html`<${DocumentLink} to=${passageOf(kind === "cites" ? doc : other, evidence)}>${t.reasons[kind]}<//>`
    : `${t.reasons[kind]}: ${names.slice(0, MOST_NAMES).join(", ")}`;
  return html`
    <h3>${t.related}</h3>
    <ul class="related">
      ${found.data.documents.map(({ document_id: id, title, reasons }) => html`
        <li>
          <${DocumentLink} to=${{ doc: id, tab: "graph" }}>${title}<//>
          ${reasons.map((each) => html`<small>${reason(id, each)}</small>`)}
        </li>
      `)}
    </ul>
  `;
}

export function EntityAcrossCorpus({ name }) {
  const found = useJson(withQuery("entities", { name, limit: MOST_LISTED }));
  if (!found.data) return html`<${Problem} of=${found} />`;
  const { documents, aliases, neighbours, titles } = found.data;
  const pairs = new Map(aliases.map((each) => [`${each.name} = ${each.alias}`, each]));
  const section = (heading, items) => items.length > 0 && html`
    <h3>${heading}</h3>
    <ul>${items.slice(0, MOST_LISTED).map(([to, text]) => html`<li><${DocumentLink} to=${to}>${text}<//></li>`)}</ul>
  `;
  const inGraph = (doc, entity) => ({ doc, tab: "graph", entity });
  return html`
    ${section(t.otherNames, [...pairs].map(([text, each]) => [passageOf(each.document_id, each.evidence), text]))}
    ${section(t.namedIn, documents.map(({ document_id: id, entity }) => [passageOf(id, entity.mentions[0]), titles[id]]))}
    ${section(t.neighbours, neighbours.map(({ subject, predicate, object, name: other, documents: [id] }) => [
      inGraph(id, other), `${subject} → ${t.predicate(predicate)} → ${object}`,
    ]))}
  `;
}
