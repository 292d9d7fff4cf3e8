// The filters of a search: a panel that sets them, and a chip for each one that is set.

import { documentPath } from "./api.js";
import { Button } from "./controls.js";
import { html, useState } from "./html.js";
import { MetadataFilters } from "./metadata.js";
import { useJson } from "./resources.js";
import { focusSoon, NO_FILTERS, state } from "./state.js";
import { t } from "./strings.js";

export function hasFilters() {
  return Object.keys(NO_FILTERS).some((name) => [state.route[name] ?? []].flat().length > 0);
}

export function requestFilters() {
  const { from, to, author, file, only, where } = state.route;
  return { year_from: from, year_to: to, author, source: file, documents: only && [only], where };
}

export function Filters({ search }) {
  const [isOpen, setOpen] = useState(false);
  const { from, to, author, file, only, where } = state.route;
  const chosen = useJson(only ? `${documentPath(only)}/contents` : null);
  const hasYears = from !== null || to !== null;
  const chips = [
    hasYears && [`${t.year}: ${from ?? ""}–${to ?? ""}`, { from: null, to: null }],
    author && [`${t.author}: ${author}`, { author: null }],
    file && [`${t.fileName}: ${file}`, { file: null }],
    only && [t.only(chosen.data?.title ?? only), { only: null }],
    ...where.map((condition) => [condition, { where: where.filter((each) => each !== condition) }]),
  ].filter(Boolean);
  const remove = (changes) => {
    search(changes);
    focusSoon(() => document.getElementById("filters-toggle"));
  };
  return html`
    <div class="chips">
      <${Button} id="filters-toggle" class="chip" aria-expanded=${isOpen} onClick=${() => setOpen(!isOpen)}>${t.filters}<//>
      ${chips.map(([text, changes]) => html`
        <${Button} class="chip set" label=${t.removeFilter(text)} onClick=${() => remove(changes)}>${text} ×<//>
      `)}
      ${chips.length > 0 && html`<${Button} class="plain" onClick=${() => remove(NO_FILTERS)}>${t.clearFilters}<//>`}
    </div>
    ${isOpen && html`<${Panel} search=${search} />`}
    ${hasYears && html`<p class="notice">${t.undatedLeftOut}</p>`}
  `;
}

function Panel({ search }) {
  const field = (name, label, attributes) => html`
    <label class="field">
      ${label}
      <input key=${state.route[name]} name=${name} defaultValue=${state.route[name] ?? ""} ...${attributes} />
    </label>
  `;
  const year = { type: "number", min: 0, max: 9999 };
  const onSubmit = (event) => {
    event.preventDefault();
    search(Object.fromEntries(new FormData(event.target)));
    focusSoon(() => event.target.querySelector("button"));
  };
  const setRerank = (event) => search({ rerank: event.target.checked ? 1 : null });
  return html`
    <div id="filters" class="card">
      <form onSubmit=${onSubmit}>
        ${field("from", t.yearFrom, year)} ${field("to", t.yearTo, year)}
        ${field("author", t.author)} ${field("file", t.fileName)}
        <button>${t.apply}</button>
      </form>
      <${MetadataFilters} search=${search} />
      <label class="check"><input type="checkbox" checked=${state.route.rerank} onChange=${setRerank} />${t.rerank}</label>
    </div>
  `;
}
