// Calls to the server. Paths are relative, so the page also works under a proxy's prefix.

import { announce, refresh, state, update } from "./state.js";
import { t } from "./strings.js";

const HEARTBEAT_MILLISECONDS = 3000;

export const documentPath = (id) => `documents/${encodeURIComponent(id)}`;
export const hasToken = () => Boolean(sessionStorage.getItem("token"));
export const failure = (code, message) => Object.assign(new Error(message), { code });
export const explain = (error) => t.errors[error.code] ?? error.message;

export function withQuery(path, values) {
  const given = Object.entries(values).flatMap(([name, value]) => [value ?? []].flat().map((each) => [name, each]));
  return `${path}?${new URLSearchParams(given)}`;
}

export const call = async (method, path, body) => (await send(method, path, body)).json();
export const fetchBlob = async (path) => (await send("GET", path)).blob();

/** Wraps a user's action so that its failure is shown. */
export function reporting(action) {
  return (...parameters) => action(...parameters).catch((error) => announce(explain(error), true));
}

export function signOut() {
  sessionStorage.clear();
  location.reload();
}

/** Notices that the server has gone, and fetches everything anew once it is back. */
export async function watchConnection() {
  if (!document.hidden) {
    const isUp = await fetch("health").then((response) => response.ok, () => false);
    if (isUp && state.offline) refresh();
    if (isUp === state.offline) update({ offline: !isUp });
  }
  setTimeout(watchConnection, HEARTBEAT_MILLISECONDS);
}

/** Uses XMLHttpRequest, since `fetch` reports no progress. */
export function upload(file, documentId, onProgress) {
  return new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onerror = () => reject(failure("NOT_SENT"));
    request.onload = () =>
      request.status === 202 ? resolve(request.response) : reject(refusal(request.status, request.response));
    request.open("POST", "documents");
    for (const [name, value] of Object.entries(authorization())) request.setRequestHeader(name, value);
    const form = new FormData();
    if (documentId) form.append("id", documentId);
    form.append("file", file);
    request.send(form);
  });
}

function authorization() {
  return hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem("token")}` } : {};
}

async function send(method, path, body) {
  for (;;) {
    const token = sessionStorage.getItem("token");
    const headers = { ...authorization(), ...(body && { "Content-Type": "application/json" }) };
    const response = await fetch(path, { method, headers, body: JSON.stringify(body) }).catch(() => {
      throw unreachable();
    });
    if (response.ok) return response;
    if (response.status !== 401) throw refusal(response.status, await response.json().catch(() => null));
    // Another request may have asked for a new token meanwhile.
    if (token === sessionStorage.getItem("token")) await signIn(token !== null);
  }
}

function unreachable() {
  update({ offline: true });
  return failure("OFFLINE");
}

function refusal(status, reply) {
  if (reply?.error) return failure(reply.error.code, reply.error.message);
  // These come from a proxy.
  if (status === 413) return failure("LIMIT_EXCEEDED");
  return status >= 502 && status <= 504 ? unreachable() : failure(null, t.badStatus(status));
}

function signIn(wasRefused) {
  if (!state.signIn) {
    let resolve;
    const done = new Promise((settle) => (resolve = settle));
    const submit = (token) => {
      sessionStorage.setItem("token", token.replace(/[^!-~]/g, "") || "-");
      update({ signIn: null });
      resolve();
    };
    update({ signIn: { wasRefused, done, submit } });
  }
  return state.signIn.done;
}
