// Elements are built from nodes, never from markup, so a document's text stays text.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat().filter((child) => child || child === 0);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...present(children));
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

export function button(label, action, properties = {}) {
  return make("button", { type: "button", onclick: reporting(action), ...properties }, label);
}

/** Wraps an action so that its failure is shown at the top of the page. */
export function reporting(action) {
  return async (...parameters) => {
    byId("problem").hidden = true;
    try {
      await action(...parameters);
    } catch (error) {
      Object.assign(byId("problem"), { textContent: error.message, hidden: false });
    }
  };
}

export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Marks a span of text. The server counts code points, where JavaScript counts UTF-16 units. */
export function withSpan(text, start, end) {
  const letters = Array.from(text);
  const [from, to] = [Math.max(0, start), Math.max(0, end)];
  const inside = letters.slice(from, to).join("");
  return [letters.slice(0, from).join(""), inside && make("mark", {}, inside), letters.slice(to).join("")];
}

/** Gives a check that holds until it is called again, so that a slow reply cannot replace a newer one. */
export function turns() {
  let latest = 0;
  return () => {
    const own = ++latest;
    return () => own === latest;
  };
}
