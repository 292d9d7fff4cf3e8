// A graph as SVG. Everything in it is also in the lists beside it, for the keyboard and for screen readers.

import { html, useMemo } from "./html.js";
import { t } from "./strings.js";
import { Graph, layout } from "./vendor/dagre.js";

const MOST_EDGES = 16;
const FONT = "13px system-ui, sans-serif";
const [LONGEST_LABEL, NODE_HEIGHT] = [150, 28]; // pixels

const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: FONT });

export function Drawing({ triples, typeOf, onEdge, onNode }) {
  const edges = triples.slice(0, MOST_EDGES);
  const graph = useMemo(() => layOut(edges), [JSON.stringify(edges)]);
  const edge = (key) => {
    const { points, x, y, text, triple } = graph.edge(key);
    const path = points.map((point) => `${point.x},${point.y}`).join(" ");
    return html`
      <g class="edge" onClick=${() => onEdge(triple)}>
        <title>${triple.subject} → ${t.predicate(triple.predicate)} → ${triple.object}</title>
        <polyline class="target" points=${path} /><polyline points=${path} marker-end="url(#arrow)" />
        <text x=${x} y=${y}>${text}</text>
      </g>
    `;
  };
  const node = (key) => {
    const { x, y, width, height, text, name } = graph.node(key);
    return html`
      <g class=${`node ${typeOf(name)}`} onClick=${() => onNode(name)}>
        <title>${name}</title>
        <rect x=${x - width / 2} y=${y - height / 2} width=${width} height=${height} rx=${height / 2} />
        <text x=${x} y=${y}>${text}</text>
      </g>
    `;
  };
  const { width, height } = graph.graph();
  const caption = t.drawn(edges.length, triples.length);
  return html`
    <div class="scrolls" tabindex="0" role="group" aria-label=${caption}>
      <svg class="graph" width=${width} height=${height} style=${{ font: FONT }} aria-hidden="true">
        <marker id="arrow" refX="5" refY="2.5" markerWidth="5" markerHeight="5" orient="auto"><path d="M0 0L5 2.5L0 5z" /></marker>
        ${graph.edges().map(edge)}${graph.nodes().map(node)}
      </svg>
    </div>
    ${edges.length < triples.length && html`<p class="quiet">${caption}</p>`}
  `;
}

function layOut(triples) {
  const graph = new Graph({ multigraph: true });
  graph.setGraph({ rankdir: "LR", nodesep: 12, edgesep: 12, ranksep: 28, marginx: 2, marginy: 12 });
  // Nodes go by number, since the library keeps them in plain objects, where a name could be "__proto__".
  const names = [...new Set(triples.flatMap(({ subject, object }) => [subject, object]))];
  names.forEach((name, at) => graph.setNode(String(at), { name, ...label(name, 20), height: NODE_HEIGHT }));
  triples.forEach((triple, at) => {
    const [from, to] = [triple.subject, triple.object].map((name) => String(names.indexOf(name)));
    graph.setEdge(from, to, { triple, ...label(t.predicate(triple.predicate), 0), height: 18, labelpos: "c" }, String(at));
  });
  layout(graph);
  return graph;
}

function label(whole, padding) {
  const letters = Array.from(whole).slice(0, 60);
  while (ruler.measureText(letters.join("")).width > LONGEST_LABEL) letters.splice(-2, 2, "…");
  const text = letters.join("");
  return { text, width: ruler.measureText(text).width + padding };
}
