// The user's own metadata as filters, with the number of documents that have each value.

import { withQuery } from "./api.js";
import { Problem } from "./controls.js";
import { html, useState } from "./html.js";
import { useJson } from "./resources.js";
import { state } from "./state.js";
import { t } from "./strings.js";

const MOST_KEYS = 30;
const MOST_VALUES = 50;
const OPEN_AT_FIRST = 3;
const HAVE_OWN_FIELDS = ["doc.year", "doc.author"];

export function MetadataFilters({ search }) {
  const { where } = state.route;
  const found = useJson(withQuery("keys", { limit: MOST_KEYS }));
  const keys = found.data?.keys.map(({ key }) => key).filter((key) => !HAVE_OWN_FIELDS.includes(key)) ?? [];
  const onSubmit = (event) => {
    event.preventDefault();
    search({ where: [...new Set([...where, event.target.elements.condition.value.trim()])] });
    event.target.reset();
  };
  return html`
    <${Problem} of=${found} />
    <div class="facets">
      ${keys.map((key, at) => html`<${Values} key=${key} name=${key} opensAtFirst=${at < OPEN_AT_FIRST} search=${search} />`)}
    </div>
    <form class="condition" onSubmit=${onSubmit}>
      <label class="field">${t.condition}<input name="condition" placeholder="signed>=2023-01-01" required /></label>
      <button>${t.add}</button>
    </form>
  `;
}

function Values({ name, opensAtFirst, search }) {
  const { where } = state.route;
  const isOwn = (condition) => condition.startsWith(`${name}=`);
  const [isOpen, setOpen] = useState(opensAtFirst || where.some(isOwn));
  // Ticked values of one key are alternatives, so they do not narrow that key's counts.
  const others = where.filter((condition) => !isOwn(condition));
  const found = useJson(isOpen ? withQuery("values", { key: name, where: others, limit: MOST_VALUES }) : null, { keep: true });
  const choice = ({ value, documents }) => {
    const condition = `${name}=${value}`;
    const isSet = where.includes(condition);
    const toggle = () => search({ where: isSet ? where.filter((each) => each !== condition) : [...where, condition] });
    return html`
      <label key=${value} class="check">
        <input type="checkbox" checked=${isSet} onChange=${toggle} /><span>${String(value)}</span>
        <span class="quiet">${documents}</span>
      </label>
    `;
  };
  return html`
    <details open=${isOpen} onToggle=${(event) => setOpen(event.target.open)}>
      <summary>${t.keys.get(name) ?? name}</summary>
      <div role="group" aria-label=${name}>${found.data?.values.map(choice)}</div>
    </details>
  `;
}
