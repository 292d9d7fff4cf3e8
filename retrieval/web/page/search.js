// The search view: the query, and its answer and hits.

import { call } from "./api.js";
import { Button, DocumentLink, Problem } from "./controls.js";
import { Filters, hasFilters, requestFilters } from "./filters.js";
import { HitCard, placeOf } from "./hit.js";
import { html, useEffect, useLayoutEffect, useRef } from "./html.js";
import { wordPattern } from "./marking.js";
import { useResource } from "./resources.js";
import { focusSoon, navigate, NO_DOCUMENT, NO_FILTERS, refresh, state, update } from "./state.js";
import { t } from "./strings.js";

const HITS_AT_ONCE = 10;
const MOST_HITS = 999;
const sideBySide = matchMedia("(min-width: 960px)");

/** Starts a search that differs from the current one by these changes. */
export function search(changes) {
  update({ opensFirstHit: sideBySide.matches });
  navigate({ view: "search", k: null, ...NO_DOCUMENT, ...changes });
}

export function SearchView() {
  const { q, ask, doc } = state.route;
  const box = useRef();
  useLayoutEffect(() => void (box.current.value = q ?? ""), [q]);
  useEffect(() => void (q || doc || box.current.focus()), []);
  const onSubmit = (event) => {
    event.preventDefault();
    const changes = { q: box.current.value.trim(), ask: event.submitter?.value === "ask" ? 1 : null };
    if (changes.q === q) refresh();
    search(changes);
  };
  return html`
    <form id="search-form" role="search" onSubmit=${onSubmit}>
      <input ref=${box} type="search" aria-label=${t.query} placeholder=${t.queryHint} enterkeyhint="search" />
      <button class="primary">${t.search}</button>
      ${state.status?.has_chat_model && html`<button value="ask">${t.ask}</button>`}
    </form>
    ${doc && html`<${Button} class="skip" onClick=${() => document.getElementById("viewer").focus()}>${t.toViewer}<//>`}
    <${Filters} search=${(changes) => search({ q: box.current.value.trim(), ...changes })} />
    ${q ? html`<${Results} query=${q} isAsking=${Boolean(ask)} />` : html`<p class="empty">${t.welcome}</p>`}
  `;
}

function Results({ query, isAsking }) {
  const { route, revision, removals, opensFirstHit } = state;
  const k = Math.min(route.k || HITS_AT_ONCE, MOST_HITS);
  const request = { [isAsking ? "question" : "query"]: query, rerank: Boolean(route.rerank), ...requestFilters() };
  // One hit more tells whether there are more. An answer costs a chat call, so only a deletion renews it.
  const load = () => (isAsking ? call("POST", "ask", request) : call("POST", "search", { ...request, k: k + 1 }));
  const found = useResource(JSON.stringify(request), load, { revision: isAsking ? removals : `${revision} ${k}` });
  const hits = found.data?.hits.slice(0, k) ?? [];
  const askedFrom = useRef(null); // the number of hits that were shown when more were asked for

  useEffect(() => {
    if (!found.data) return;
    if (opensFirstHit) {
      update({ opensFirstHit: false });
      if (hits.length && !route.doc) navigate(placeOf(hits[0]), { replace: true });
    }
  }, [found.data, opensFirstHit]);
  useEffect(() => {
    const first = askedFrom.current;
    if (first !== null) focusSoon(() => document.querySelectorAll(".hit h2 a")[first]);
    askedFrom.current = null;
  }, [found.data]);

  const more = () => {
    askedFrom.current = hits.length;
    navigate({ k: k + HITS_AT_ONCE }, { replace: true });
  };
  const pattern = wordPattern(query);
  const hasMore = found.data?.hits.length > k && k < MOST_HITS;
  const summary = found.data && (hits.length ? t.hits(hits.length, hasMore) : t.nothing);
  return html`
    <p class="quiet" role="status">${found.loading ? t[isAsking ? "asking" : "searching"] : summary}</p>
    <${Problem} of=${found} />
    ${found.data?.rewrites?.length > 0 && html`<p class="quiet">${t.alsoSearched(found.data.rewrites.join("; "))}</p>`}
    ${found.data?.skipped.map((reason) => html`<p class="notice">${reason}</p>`)}
    ${isAsking && found.data && html`<${Answer} ...${found.data} />`}
    ${found.data && !hits.length && hasFilters() && html`
      <p class="empty"><${Button} onClick=${() => search(NO_FILTERS)}>${t.searchUnfiltered}<//></p>
    `}
    <ol id="hits" onKeyDown=${moveAmongHits}>
      ${hits.map((hit) => html`
        <${HitCard} key=${`${hit.chunk_index} ${hit.document_id}`} hit=${hit} pattern=${pattern} search=${search} />
      `)}
    </ol>
    ${hasMore && html`<${Button} class="more" onClick=${more}>${t.moreHits}<//>`}
  `;
}

function moveAmongHits(event) {
  const card = event.target.closest(".hit");
  const next = { ArrowDown: card?.nextElementSibling, ArrowUp: card?.previousElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector("h2 a").focus();
}

function Answer({ answered, answer, citations, hits }) {
  if (!answered) return html`<p class="notice">${answer}</p>`;
  const link = ({ hit, page_no }, text) => html`
    <${DocumentLink} to=${{ ...placeOf(hits[hit]), page: page_no }}>${text}<//>
  `;
  const linked = (part) => {
    const citation = citations.find(({ label }) => label === part);
    return citation ? link(citation, part) : part;
  };
  // Only what stands between square brackets can be a label.
  const parts = answer.split(/(\[[^\]\n]*\])/).map((part, at) => (at % 2 ? part.split(/([\][,;\s])/).map(linked) : part));
  return html`
    <section class="card answer" aria-label=${t.answer}>
      <p class="text">${parts}</p>
      <ul>
        ${citations.map((each) => html`
          <li>${link(each, `[${each.label}] ${each.title}${each.page_no ? `, ${t.page(each.page_no)}` : ""}`)}</li>
        `)}
      </ul>
    </section>
  `;
}
