// The open document: its pages, its text or its graph.

import { documentPath, fetchBlob, reporting, withQuery } from "./api.js";
import { Button, Link, Problem } from "./controls.js";
import { GraphTab } from "./graph.js";
import { html, useState } from "./html.js";
import { PagesTab } from "./pages.js";
import { useJson } from "./resources.js";
import { closeDocument, navigate, NO_DOCUMENT, openDocument, state } from "./state.js";
import { t } from "./strings.js";
import { TextTab } from "./text.js";

const TABS = { pages: PagesTab, text: TextTab, graph: GraphTab };
const KEPT_MILLISECONDS = 60_000; // for the browser to read a fetched file

export function Viewer() {
  const { doc, token } = state.route;
  const contents = useJson(withQuery(`${documentPath(doc)}/contents`, { token }));
  const [isWide, setWide] = useState(false);
  const about = contents.data;
  const onKeyDown = (event) => event.key === "Escape" && closeDocument();
  return html`
    <aside id="viewer" class=${isWide && "wide"} tabindex="-1" aria-label=${t.openDocument} onKeyDown=${onKeyDown}>
      <header>
        <h2>${about?.title ?? (contents.loading ? t.loading : t.openDocument)}</h2>
        <${Button} class="plain widen" aria-pressed=${isWide} onClick=${() => setWide(!isWide)}>${t.widen}<//>
        <${Button} onClick=${closeDocument}>${t.close}<//>
      </header>
      <${Problem} of=${contents}>
        ${contents.error?.code === "DOCUMENT_CHANGED" && html`
          <${Button} onClick=${() => openDocument({ ...NO_DOCUMENT, doc })}>${t.openCurrent}<//>
        `}
      <//>
      ${about && html`<${Document} key=${about.token} about=${about} />`}
    </aside>
  `;
}

function Document({ about }) {
  const { doc, tab: wanted, page, start } = state.route;
  const link = (part, values) => withQuery(`${documentPath(doc)}/${part}`, { token: about.token, ...values });
  const tabs = [about.pages > 0 && "pages", "text", (state.status?.has_graphs || wanted === "graph") && "graph"].filter(Boolean);
  const tab = tabs.includes(wanted) ? wanted : tabs[0];
  // The text opens at the page that was being read, or at the hit if that is on it.
  const [pageStart, nextStart = Infinity] = about.page_starts.slice((page ?? 1) - 1);
  const at = tab !== "pages" ? state.route.at : start !== null && start >= pageStart && start < nextStart ? null : pageStart;
  return html`
    <div class="toolbar">
      <nav aria-label=${t.shownAs}>
        ${tabs.map((name) => html`
          <${Link} to=${{ tab: name, at, entity: null }} aria-current=${name === tab && "true"}>${t.tabs[name]}<//>
        `)}
      </nav>
      ${tab !== "graph" && about.headings.length > 0 && html`<${Contents} headings=${about.headings} />`}
      ${about.has_file && html`<${Original} about=${about} path=${link("file")} />`}
    </div>
    ${about.outdated && html`<p class="notice">${t.outdated}</p>`}
    <${TABS[tab]} about=${about} link=${link} />
  `;
}

function Contents({ headings }) {
  const go = (event) => {
    const heading = headings[event.target.value];
    if (heading) navigate({ at: heading.start, page: heading.page_no }, { replace: true });
  };
  return html`
    <select aria-label=${t.contents} onChange=${go}>
      <option value="">${t.contents}</option>
      ${headings.map(({ level, title }, at) => html`
        <option value=${at}>${"\u2003".repeat(Math.min(level, 5) - 1)}${title.slice(0, 80)}</option>
      `)}
    </select>
  `;
}

/** A fetched file has this site's origin, so it is given a type that a browser never runs. */
function Original({ about, path }) {
  const follow = (type, attributes) => reporting(async () => {
    const href = URL.createObjectURL(new Blob([await fetchBlob(path)], { type }));
    Object.assign(document.createElement("a"), { href, ...attributes }).click();
    setTimeout(() => URL.revokeObjectURL(href), KEPT_MILLISECONDS);
  });
  return html`
    ${about.pages > 0 && html`<${Button} onClick=${follow("application/pdf", { target: "_blank" })}>${t.openOriginal}<//>`}
    <${Button} onClick=${follow("application/octet-stream", { download: about.source })}>${t.saveOriginal}<//>
  `;
}
