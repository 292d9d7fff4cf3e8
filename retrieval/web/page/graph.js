// A document's knowledge graph, drawn as SVG. Each edge opens the passage that states it.

import { call, documentPath } from "./api.js";
import { button, byId, fill, make, plural, reporting } from "./dom.js";
import { read } from "./viewer.js";

const [WIDTH, HEIGHT, MARGIN] = [1100, 640, 70];
const MOST_EDGES = 20;
const MOST_LISTED = 200;

export async function showGraph(documentId, title) {
  const graph = await call("GET", `${documentPath(documentId)}/graph`);
  const dialog = byId("graph");
  const mentions = new Map(graph.entities.map((entity) => [entity.name, entity.mentions.length]));
  const weight = (triple) => mentions.get(triple.subject) + mentions.get(triple.object);
  const ranked = graph.triples.toSorted((a, b) => weight(b) - weight(a));
  const open = (passage) => read(documentId, { ...passage, token: graph.token });
  const filter = dialog.querySelector("input");

  const redraw = () => {
    const matches = (name) => name.toLowerCase().includes(filter.value.trim().toLowerCase());
    const triples = ranked.filter((triple) => matches(triple.subject) || matches(triple.object));
    const edges = triples.slice(0, MOST_EDGES);
    const joined = new Set(edges.flatMap((triple) => [triple.subject, triple.object]));
    const alone = graph.entities.filter((entity) => matches(entity.name) && !joined.has(entity.name));
    const nodes = [...graph.entities.filter((entity) => joined.has(entity.name)), ...alone.slice(0, MOST_EDGES - edges.length)];
    const line = (triple) => make("li", {}, button(told(triple), () => open(triple.evidence), { className: "link" }));
    fill(
      dialog.querySelector(".content"),
      make("p", { className: "quiet" }, `${edges.length} of ${plural(graph.triples.length, "triple")} drawn.`),
      draw(nodes, edges, open),
      citations("Cites", graph.cites),
      citations("Cited by", graph.cited_by),
      make("ul", {}, triples.slice(0, MOST_LISTED).map(line)),
    );
  };
  fill(dialog.querySelector("h2"), title);
  Object.assign(filter, { value: "", oninput: redraw, onkeydown: (event) => event.key !== "Enter" });
  redraw();
  dialog.showModal();
}

const told = (triple) => `${triple.subject} → ${triple.predicate} → ${triple.object}`;
const short = (text) => (Array.from(text).length > 24 ? `${Array.from(text).slice(0, 23).join("")}…` : text);

function citations(label, cited) {
  const link = ({ document_id: id }) => button(id, () => read(id), { className: "chip" });
  return cited.length > 0 && make("p", {}, `${label} `, cited.map(link));
}

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function draw(entities, triples, open) {
  const places = layOut(entities, triples);
  const linked = (kind, label, passage, ...parts) =>
    Object.assign(shape("g", { class: kind }, shape("title", {}, label), ...parts), {
      onclick: reporting(() => open(passage)),
    });
  const between = new Map(); // how many edges join each pair, so that their labels stand apart
  const edges = triples.map((triple) => {
    const [from, to] = [places.get(triple.subject), places.get(triple.object)];
    const pair = JSON.stringify([triple.subject, triple.object].sort());
    between.set(pair, (between.get(pair) ?? 0) + 1);
    const line = shape("line", { x1: from.x, y1: from.y, x2: to.x, y2: to.y, "marker-end": "url(#arrow)" });
    const middle = { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 + 13 * (between.get(pair) - 1) };
    return linked("edge", told(triple), triple.evidence, line, shape("text", middle, short(triple.predicate)));
  });
  const nodes = entities.map(({ name, type, mentions }) => {
    const { x, y } = places.get(name);
    const parts = [shape("circle", { cx: x, cy: y, r: 7 }), shape("text", { x, y: y - 12 }, short(name))];
    return linked(`node ${type}`, `${name} (${type})`, mentions[0], ...parts);
  });
  const tip = { id: "arrow", refX: 12, refY: 3, markerWidth: 6, markerHeight: 6, orient: "auto" };
  const arrow = shape("marker", tip, shape("path", { d: "M0 0L6 3L0 6z" }));
  const frame = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "The triples listed below" };
  return shape("svg", frame, arrow, ...edges, ...nodes);
}

/** Nodes repel and edges pull, from a fixed start, so the same graph always looks the same. */
function layOut(entities, triples) {
  const start = (at) => ({ x: Math.sqrt(at + 1) * Math.cos(2.4 * at), y: Math.sqrt(at + 1) * Math.sin(2.4 * at) });
  const places = new Map(entities.map((entity, at) => [entity.name, start(at)]));
  const all = [...places.values()];
  for (let step = 0.3; step > 0.005; step *= 0.985) {
    const push = (node, other, force) => {
      const [dx, dy] = [node.x - other.x, node.y - other.y];
      const distance = Math.hypot(dx, dy) + 0.01;
      const move = (step * Math.max(-3, Math.min(force(distance), 3))) / distance;
      Object.assign(node, { x: node.x + dx * move, y: node.y + dy * move });
    };
    for (const node of all) {
      for (const other of all) push(node, other, (distance) => 1 / distance ** 2);
      push(node, { x: 0, y: 0 }, (distance) => -0.12 * distance);
    }
    for (const { subject, object } of triples) {
      push(places.get(subject), places.get(object), (distance) => 2 - distance);
      push(places.get(object), places.get(subject), (distance) => 2 - distance);
    }
  }
  for (const [axis, size] of [["x", WIDTH], ["y", HEIGHT]]) {
    const reach = Math.max(3, ...all.map((node) => Math.abs(node[axis])));
    for (const node of all) node[axis] = size / 2 + (node[axis] / reach) * (size / 2 - MARGIN);
  }
  return places;
}
