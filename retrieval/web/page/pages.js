// A PDF, a page at a time, with the hit's paragraphs highlighted.

import { explain } from "./api.js";
import { Button } from "./controls.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "./html.js";
import { useJson, usePicture } from "./resources.js";
import { navigate, state } from "./state.js";
import { t } from "./strings.js";
import { TextTab } from "./text.js";

const ZOOMS = [50, 75, 100, 150, 200, 300]; // percent of the viewer's width
const PIXELS = { normal: 1600, close: 3200 };

export function PagesTab({ about, link }) {
  const { chunk } = state.route;
  const page = Math.min(state.route.page || 1, about.pages);
  const [zoom, setZoom] = useState(ZOOMS.indexOf(100));
  const [shown, setShown] = useState(null); // the page whose picture has been drawn
  const pixels = ZOOMS[zoom] > 100 ? PIXELS.close : PIXELS.normal;
  const picture = usePicture(link(`pages/${page}`, { pixels }), { keep: true });
  const { data: place } = useJson(chunk === null ? null : link("highlight", { chunk_index: chunk }));
  const sheet = useRef();
  const number = useRef();

  const turnTo = (wanted) => {
    const within = Math.max(1, Math.min(Math.round(wanted) || page, about.pages));
    number.current.value = within;
    navigate({ page: within, at: null }, { replace: true });
  };
  useLayoutEffect(() => void (number.current && (number.current.value = page)), [page]);
  useEffect(() => {
    const mark = sheet.current?.querySelector("mark");
    sheet.current?.scrollTo({ top: mark ? mark.offsetTop - sheet.current.clientHeight / 4 : 0 });
  }, [shown, place]);
  useEffect(() => {
    const viewer = document.getElementById("viewer");
    const turn = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      const scrollsSideways = event.target === sheet.current && ZOOMS[zoom] > 100;
      const isTaken = event.altKey || scrollsSideways || event.target.matches("input, select");
      if (step && !isTaken && number.current) turnTo(page + step);
    };
    viewer.addEventListener("keydown", turn);
    return () => viewer.removeEventListener("keydown", turn);
  });

  // The text is in the index even when the file is gone.
  if (picture.error && picture.error.code !== "OFFLINE") {
    return html`
      <p class="notice">${t.pageNotShown} ${picture.error.code === "DOCUMENT_CHANGED" ? t.fileChanged : explain(picture.error)}</p>
      <${TextTab} about=${about} link=${link} />
    `;
  }
  const onSubmit = (event) => {
    event.preventDefault();
    turnTo(number.current.valueAsNumber);
  };
  return html`
    <form class="toolbar pager" novalidate onSubmit=${onSubmit}>
      <${Button} label=${t.previousPage} off=${page === 1} onClick=${() => turnTo(page - 1)}>‹<//>
      <input ref=${number} type="number" min="1" max=${about.pages} aria-label=${t.pageNumber} onChange=${onSubmit} />
      <span>/ ${about.pages}</span>
      <${Button} label=${t.nextPage} off=${page === about.pages} onClick=${() => turnTo(page + 1)}>›<//>
      ${place && place.page_no !== page && html`<${Button} class="plain" onClick=${() => turnTo(place.page_no)}>${t.backToHit}<//>`}
      <span class="gap" />
      <${Button} label=${t.zoomOut} off=${zoom === 0} onClick=${() => setZoom(zoom - 1)}>−<//>
      <span aria-live="polite">${ZOOMS[zoom]}%</span>
      <${Button} label=${t.zoomIn} off=${zoom === ZOOMS.length - 1} onClick=${() => setZoom(zoom + 1)}>+<//>
    </form>
    <div ref=${sheet} class="content sheets" tabindex="0" role="group" aria-label=${t.page(page)} aria-busy=${picture.loading}>
      ${picture.data && html`
        <div class="sheet" style=${{ width: `${ZOOMS[zoom]}%` }}>
          <img src=${picture.data} alt=${t.pageOf(shown ?? page, about.source)} onLoad=${() => setShown(page)} />
          ${place?.page_no === shown && place.boxes.map((box) => html`<mark style=${inPercent(box, place)} />`)}
        </div>
      `}
    </div>
  `;
}

function inPercent({ left, top, right, bottom }, { width, height }) {
  return {
    left: `${(100 * left) / width}%`,
    top: `${(100 * top) / height}%`,
    width: `${(100 * (right - left)) / width}%`,
    height: `${(100 * (bottom - top)) / height}%`,
  };
}
