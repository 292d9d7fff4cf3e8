// All the state that views share. The route is the part that lives in the address.

const VIEWS = ["search", "documents"];
const NUMBERS = ["k", "from", "to", "skip", "token", "chunk", "start", "end", "page", "at"];

export const NO_FILTERS = { from: null, to: null, author: null, file: null, only: null, where: [] };
export const NO_DOCUMENT = Object.fromEntries(
  ["doc", "token", "chunk", "start", "end", "page", "at", "tab", "entity"].map((name) => [name, null]),
);

export const state = {
  route: readRoute(),
  status: null, // the server's totals and abilities
  revision: 0, // rises whenever what was fetched may be out of date
  removals: 0,
  offline: false,
  signIn: null,
  question: null,
  enlarged: null,
  notice: null,
  jobs: [],
  opensFirstHit: false,
};

let listener = () => {};
let opener = null;

export function onChange(callback) {
  listener = callback;
}

export function update(changes) {
  Object.assign(state, changes);
  listener();
}

export const refresh = () => update({ revision: state.revision + 1 });
export const announce = (text, isError = false) => update({ notice: { text, isError } });

/** Shows a question with its choices, and resolves to the chosen value, or to null if it is dismissed. */
export function ask(question) {
  state.question?.answer(null);
  return new Promise((resolve) => {
    const answer = (value) => {
      update({ question: null });
      resolve(value);
    };
    update({ question: { ...question, answer } });
  });
}

function readRoute() {
  const [view] = location.hash.slice(1).split("?", 1);
  const parameters = new URLSearchParams(location.hash.slice(view.length + 2));
  const route = Object.fromEntries([...parameters].filter(([, value]) => value));
  for (const name of NUMBERS) route[name] = /^\d{1,15}$/.test(route[name]) ? Number(route[name]) : null;
  return { ...route, view: VIEWS.includes(view) ? view : VIEWS[0], where: parameters.getAll("where") };
}

/** The address of the current route with these changes. */
export function addressOf(changes) {
  const { view, ...rest } = { ...state.route, ...changes };
  const pairs = Object.entries(rest).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  const query = String(new URLSearchParams(pairs.filter(([, value]) => value || value === 0)));
  return query ? `#${view}?${query}` : `#${view}`;
}

export function navigate(changes, { replace = false } = {}) {
  const address = addressOf(changes);
  if (address !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", address);
  update({ route: readRoute() });
}

addEventListener("popstate", () => update({ route: readRoute() }));

/** Moves the focus once the page has been drawn anew. */
export function focusSoon(find) {
  requestAnimationFrame(() => find()?.focus());
}

export function openDocument(place) {
  if (!document.activeElement.closest("#viewer")) opener = document.activeElement;
  navigate({ ...NO_DOCUMENT, ...place });
  focusSoon(() => document.getElementById("viewer"));
  // The list narrows beside the viewer, which may move the chosen entry out of sight.
  requestAnimationFrame(() => opener?.closest("li")?.scrollIntoView({ block: "nearest" }));
}

export function closeDocument() {
  navigate(NO_DOCUMENT);
  focusSoon(() => (opener?.isConnected && opener !== document.body ? opener : document.querySelector("main")));
}
