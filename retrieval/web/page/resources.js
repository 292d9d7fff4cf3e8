// Hooks that fetch what a view shows.

import { call, fetchBlob } from "./api.js";
import { useEffect, useState } from "./html.js";
import { state } from "./state.js";

/**
 * Gives `{ data, error, loading, retry }` for a key; a null key loads nothing.
 *
 * It loads again when `revision` changes, and keeps the old data meanwhile, so that a list keeps its place.
 * With `keep`, the last key's data stays too until the new has come.
 */
export function useResource(key, load, { revision = state.revision, keep = false } = {}) {
  const [result, setResult] = useState({ key: null });
  const [tries, setTries] = useState(0);
  const afterOutage = result.error?.code === "OFFLINE" && !state.offline;
  useEffect(() => {
    if (afterOutage) setTries(tries + 1);
  }, [afterOutage]);
  useEffect(() => {
    if (key === null) return;
    let isCurrent = true;
    const fail = (error) => (old) => ({ ...(error.code === "OFFLINE" && old.key === key && old), key, error });
    load().then(
      (data) => isCurrent && setResult({ key, data }),
      (error) => isCurrent && setResult(fail(error)),
    );
    return () => (isCurrent = false);
  }, [key, revision, tries]);
  const retry = () => {
    setResult({ key: null });
    setTries(tries + 1);
  };
  if (result.key === key) return { ...result, loading: false, retry };
  return { data: keep && key !== null ? result.data : undefined, loading: key !== null, retry };
}

export const useJson = (path, options) => useResource(path, () => call("GET", path), options);

/** Gives a picture's address as `data`. It is fetched by script, since an img element cannot send the token. */
export function usePicture(path, options) {
  const load = async () => URL.createObjectURL(await fetchBlob(path.replace(/^\//, "")));
  const picture = useResource(path, load, { revision: 0, ...options });
  useEffect(() => () => picture.data && URL.revokeObjectURL(picture.data), [picture.data]);
  return picture;
}
