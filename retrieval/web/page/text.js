// A document of any format as headings, paragraphs, tables and pictures. A long one comes in excerpts.

import { call, reporting } from "./api.js";
import { enlarge, Figure, Grid } from "./assets.js";
import { Button, Problem } from "./controls.js";
import { isSlides } from "./hit.js";
import { html, useLayoutEffect, useMemo, useRef, useState } from "./html.js";
import { cutAt, withWords, wordPattern } from "./marking.js";
import { useJson } from "./resources.js";
import { state } from "./state.js";
import { t } from "./strings.js";

const EXCERPT = 20_000; // characters
const LEAD = 5000; // more than the longest block that is never divided, so the target's block is included

export function TextTab({ about, link }) {
  const target = state.route.at ?? state.route.start ?? 0;
  const start = Math.max(0, target - LEAD);
  const first = useJson(link("excerpt", { start, end: start + EXCERPT }), { revision: 0 });
  return html`
    <${Problem} of=${first} />
    ${first.data && html`<${Excerpts} key=${target} first=${first.data} target=${target} about=${about} link=${link} />`}
  `;
}

function Excerpts({ first, target, about, link }) {
  const { q, view, start, end } = state.route;
  const [excerpts, setExcerpts] = useState([first]);
  const scroller = useRef();
  const anchor = useRef(target); // the offset to scroll to once it is drawn
  const [from, to] = [excerpts[0].start, excerpts.at(-1).end];

  const extend = (range, join) => reporting(async () => {
    const excerpt = await call("GET", link("excerpt", range));
    if (range.end === from) anchor.current = from;
    setExcerpts((shown) => (shown === excerpts ? join(excerpt) : shown));
    scroller.current?.focus({ preventScroll: true });
  });
  const earlier = extend({ start: Math.max(0, from - EXCERPT), end: from }, (excerpt) => [excerpt, ...excerpts]);
  const later = extend({ start: to, end: to + EXCERPT }, (excerpt) => [...excerpts, excerpt]);

  useLayoutEffect(() => {
    if (!anchor.current) return;
    const blocks = [...scroller.current.querySelectorAll("[data-start]")];
    const marked = anchor.current === start && scroller.current.querySelector(".passage");
    const element = marked || blocks.findLast((block) => block.dataset.start <= anchor.current);
    const above = element?.getBoundingClientRect().top - scroller.current.getBoundingClientRect().top;
    scroller.current.scrollTop += above - (marked ? scroller.current.clientHeight / 4 : 12) || 0;
    anchor.current = null;
  }, [excerpts]);

  const body = useMemo(() => {
    const shared = { link, pattern: wordPattern(view === "search" ? q : ""), span: start === null ? [0, 0] : [start, end] };
    const blocks = excerpts.flatMap((excerpt) => excerpt.blocks);
    return blocks.map((block, at) => html`
      <div key=${`${block.start} ${block.kind} ${block.picture}`} data-start=${block.start}>
        ${block.page_no && block.page_no !== blocks[at - 1]?.page_no && html`
          <p class="page-break">${t[isSlides(about.source) ? "slide" : "page"](block.page_no)}</p>
        `}
        <${Block} block=${block} ...${shared} />
      </div>
    `);
  }, [excerpts, q, view, start, end]);

  return html`
    <article ref=${scroller} class="content reading" tabindex="0" aria-label=${t.tabs.text}>
      ${from > 0 && html`<${Button} class="more" onClick=${earlier}>${t.earlierText}<//>`}
      ${body}
      ${to < first.length && html`<${Button} class="more" onClick=${later}>${t.laterText}<//>`}
    </article>
  `;
}

function Block({ block, link, pattern, span: [start, end] }) {
  const picture = block.picture && link(`images/${encodeURIComponent(block.picture)}`);
  if (block.rows) {
    const marked = new Set(block.rows.filter((row) => row.start < end && row.end > start).map(({ row }) => row));
    return html`
      <div class="scrolls" tabindex="0" role="group" aria-label=${t.table}>
        <${Grid} ...${block} isMarked=${(row) => marked.has(row)} show=${(text) => withWords(text, pattern)} />
      </div>
      ${picture && html`<${Button} class="plain" onClick=${() => enlarge(t.table, picture, block)}>${t.tablePicture}<//>`}
    `;
  }
  const [before, inside, after] = cutAt(block.text, start - block.start, end - block.start);
  const passage = (text) => html`<span class="passage">${withWords(text, pattern)}</span>`;
  if (block.kind === "heading") {
    const title = block.title ?? block.text;
    return html`<${`h${Math.min((block.level ?? 1) + 2, 6)}`}>${inside ? passage(title) : withWords(title, pattern)}<//>`;
  }
  const indent = block.kind === "list_item" ? { marginInlineStart: `${Math.min(block.level ?? 1, 6)}em` } : null;
  return html`
    ${picture && html`<${Figure} path=${picture} caption=${block.text} />`}
    ${block.text && html`
      <p class=${`text ${block.kind}`} style=${indent}>
        ${withWords(before, pattern)}${inside && passage(inside)}${withWords(after, pattern)}
      </p>
    `}
  `;
}
