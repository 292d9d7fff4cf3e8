import { refresh, setUpDocuments } from "./documents.js";
import { byId, reporting } from "./dom.js";
import { setUpSearch } from "./search.js";

async function showView() {
  const name = location.hash === "#documents" ? "documents" : "search";
  for (const link of document.querySelectorAll("nav a")) {
    const isShown = link.hash === `#${name}`;
    link.ariaCurrent = isShown ? "page" : null;
    byId(`${link.hash.slice(1)}-view`).hidden = !isShown;
  }
  if (name === "documents") await refresh();
}

addEventListener("hashchange", reporting(showView));
setUpSearch();
reporting(() => Promise.all([showView(), setUpDocuments()]))();
