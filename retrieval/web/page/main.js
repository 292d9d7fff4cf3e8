// The page's frame: the header, notices, the current view and the open document.

import { hasToken, signOut, watchConnection } from "./api.js";
import { Button, Link } from "./controls.js";
import { Dialogs } from "./dialogs.js";
import { DocumentsView } from "./documents.js";
import { html, render, useEffect, useState } from "./html.js";
import { watchJobs } from "./jobs.js";
import { useJson } from "./resources.js";
import { SearchView } from "./search.js";
import { navigate, NO_DOCUMENT, onChange, state, update } from "./state.js";
import { language, t } from "./strings.js";
import { acceptDrops } from "./uploads.js";
import { Viewer } from "./viewer.js";

const NOTICE_MILLISECONDS = 6000;

function App() {
  const [, redraw] = useState();
  onChange(() => redraw({}));
  const { view, q, doc, token } = state.route;
  const { data: status } = useJson("status");
  useEffect(() => {
    if (!status) return;
    update({ status });
    if (!status.documents && !location.hash) navigate({ view: "documents" }, { replace: true });
  }, [status]);
  useEffect(() => {
    document.title = [view === "search" ? q : t.documents, "docbeam"].filter(Boolean).join(" · ");
  }, [view, q]);
  return html`
    <${Header} />
    <div class=${doc ? "panes with-viewer" : "panes"}>
      <main tabindex="-1">${view === "search" ? html`<${SearchView} />` : html`<${DocumentsView} />`}</main>
      ${doc && html`<${Viewer} key=${`${token} ${doc}`} />`}
    </div>
    <${Notices} />
    <${Dialogs} />
  `;
}

function Header() {
  const link = (view) => html`
    <${Link} to=${{ view, ...NO_DOCUMENT }} aria-current=${state.route.view === view && "page"}>${t[view]}<//>
  `;
  return html`
    <header id="top">
      <h1>docbeam</h1>
      <nav aria-label=${t.views}>${link("search")}${link("documents")}</nav>
      <p id="totals" class="quiet">${state.status && t.totals(state.status)}</p>
      ${hasToken() && html`<${Button} class="plain" onClick=${signOut}>${t.signOut}<//>`}
    </header>
  `;
}

function Notices() {
  const { offline, notice } = state;
  useEffect(() => {
    const timer = notice && !notice.isError && setTimeout(() => update({ notice: null }), NOTICE_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [notice]);
  return html`
    <div id="notices" aria-live="polite">
      ${offline && html`<p id="offline" class="toast bad">${t.offline}</p>`}
      ${notice && html`
        <p class=${notice.isError ? "toast bad" : "toast"}>
          ${notice.text}<${Button} class="plain" label=${t.dismiss} onClick=${() => update({ notice: null })}>×<//>
        </p>
      `}
    </div>
  `;
}

addEventListener("keydown", (event) => {
  const isTyping = event.target.closest("input, select, dialog");
  const box = document.querySelector("main input[type=search]");
  if (event.key !== "/" || isTyping || !box) return;
  event.preventDefault();
  box.select();
});

document.documentElement.lang = language;
render(html`<${App} />`, document.getElementById("app"));
acceptDrops();
watchConnection();
watchJobs();
