// A document's knowledge graph. Each relation opens the passage that states it.

import { DocumentLink, Link, Problem } from "./controls.js";
import { Drawing } from "./drawing.js";
import { html } from "./html.js";
import { EntityAcrossCorpus, RelatedDocuments } from "./related.js";
import { useJson } from "./resources.js";
import { navigate, openDocument, state } from "./state.js";
import { t } from "./strings.js";

const MOST_LISTED = 200;
const MOST_NAMES = 40;

export function GraphTab({ about, link }) {
  const found = useJson(link("graph"));
  if (found.error?.code === "NOT_FOUND") return html`<p class="empty">${t.noGraph}</p>`;
  if (!found.data) return html`<${Problem} of=${found} />`;
  const { doc, entity: chosen } = state.route;
  const { entities } = found.data;
  const byName = new Map(entities.map((entity) => [entity.name, entity]));
  const weight = (triple) => [triple.subject, triple.object].reduce((sum, name) => sum + (byName.get(name)?.mentions.length ?? 0), 0);
  const triples = found.data.triples
    .filter(({ subject, object }) => !chosen || subject === chosen || object === chosen)
    .toSorted((a, b) => weight(b) - weight(a));
  const place = ({ start, end, page_no }) => ({ doc, token: about.token, start, end, page: page_no, tab: "text" });
  return html`
    <div class="content knowledge" tabindex="0" role="group" aria-label=${t.tabs.graph}>
      ${chosen && html`<p class="chips"><${Link} class="chip set" to=${{ entity: null }}>${t.only(chosen)} ×<//></p>`}
      ${triples.length > 0
        ? html`
          <${Drawing} triples=${triples} typeOf=${(name) => byName.get(name)?.type}
            onEdge=${(triple) => openDocument(place(triple.evidence))} onNode=${(entity) => navigate({ entity })} />
        `
        : html`<p class="empty">${t[!entities.length ? "noEntities" : chosen ? "noRelationsOf" : "noRelations"]}</p>`}
      ${entities.length > 0 && html`
        <h3>${t.entities}</h3>
        <p class="chips">
          ${entities.slice(0, MOST_NAMES).map(({ name, type }) => html`
            <${Link} class=${`chip ${type}`} to=${{ entity: name }} title=${t.types[type]}>${name}<//>
          `)}
        </p>
      `}
      ${chosen ? html`<${EntityAcrossCorpus} name=${chosen} />` : html`<${RelatedDocuments} doc=${doc} link=${link} />`}
      ${triples.length > 0 && html`
        <h3>${t.relations}</h3>
        <ul>
          ${triples.slice(0, MOST_LISTED).map(({ subject, predicate, object, evidence }) => html`
            <li><${DocumentLink} to=${place(evidence)}>${subject} → ${t.predicate(predicate)} → ${object}<//></li>
          `)}
        </ul>
      `}
    </div>
  `;
}
