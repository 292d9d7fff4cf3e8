import { byId, make } from "./dom.js";

const UNREACHABLE = "The server cannot be reached. Check that it is running.";
let signingIn = null;

export const documentPath = (id) => `/documents/${encodeURIComponent(id)}`;

function authorization() {
  const token = sessionStorage.getItem("token");
  return token ? { Authorization: `Bearer ${token}` } : {};
}

function signIn() {
  signingIn ??= new Promise((resolve) => {
    const dialog = byId("sign-in");
    dialog.onclose = () => {
      sessionStorage.setItem("token", dialog.querySelector("input").value.replace(/[^!-~]/g, ""));
      dialog.querySelector("form").reset();
      signingIn = null;
      resolve();
    };
    dialog.showModal();
  });
  return signingIn;
}

function failure(status, reply) {
  const error = new Error(reply?.error?.message ?? `The server answered with status ${status}.`);
  return Object.assign(error, { code: reply?.error?.code });
}

async function send(method, path, body) {
  for (;;) {
    const headers = { ...authorization(), ...(body && { "Content-Type": "application/json" }) };
    const response = await fetch(path, { method, headers, body: JSON.stringify(body) }).catch(() => {
      throw new Error(UNREACHABLE);
    });
    if (response.ok) return response;
    if (response.status !== 401) throw failure(response.status, await response.json().catch(() => null));
    await signIn();
  }
}

export const call = async (method, path, body) => (await send(method, path, body)).json();

/** Fetched by script, since an img element cannot send the token. */
export async function picture(path, alt) {
  const image = make("img", { alt, src: URL.createObjectURL(await (await send("GET", path)).blob()) });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  return image;
}

/** `fetch` reports no progress. */
export function upload(file, onProgress) {
  return new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onerror = () => reject(new Error("It could not be sent. Check the server, and that it is no folder."));
    request.onload = () =>
      request.status === 202 ? resolve(request.response) : reject(failure(request.status, request.response));
    request.open("POST", "/documents");
    for (const [name, value] of Object.entries(authorization())) request.setRequestHeader(name, value);
    const form = new FormData();
    form.append("file", file);
    request.send(form);
  });
}
