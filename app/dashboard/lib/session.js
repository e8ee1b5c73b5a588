import { api, apiKey } from "./api.js";
import { createStore } from "./store.js";

const STORED_KEY = "anomalyd.key";
const PRINTABLE = /^[ -~]+$/;
const NOT_VALID = "This key is not valid. It may be mistyped or revoked.";
const SCORE_ONLY =
  "This key has the role “score”, which can only score through the API. " +
  "The dashboard needs an analyst or admin key.";

const identity = createStore(null);

/** The name and role of the key in use, or null when nobody is signed in. */
export const caller = {
  use() {
    const [key, me] = [apiKey.use(), identity.use()];
    return key ? me : null;
  },
};

export const useIsAdmin = () => caller.use()?.role === "admin";

/** Whether the server ended the session, rather than the user. */
export const wasRevoked = () => identity.get() !== null && apiKey.get() === null;

async function identify(key) {
  if (!PRINTABLE.test(key)) throw new Error(NOT_VALID);
  identity.set(null);
  apiKey.set(key);
  const me = await api.get("/me").catch((error) => {
    throw error.status === 401 ? new Error(NOT_VALID) : error;
  });
  if (me.role === "score") throw new Error(SCORE_ONLY);
  identity.set(me);
}

function forgetKey() {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(STORED_KEY);
}

export async function signIn(key, { remember }) {
  await identify(key);
  forgetKey();
  (remember ? localStorage : sessionStorage).setItem(STORED_KEY, key);
}

export function signOut() {
  forgetKey();
  identity.set(null);
  apiKey.set(null);
}

/** A stored key that no longer works leads to the sign-in page, like none at all. */
export async function resumeSession() {
  const key = sessionStorage.getItem(STORED_KEY) ?? localStorage.getItem(STORED_KEY);
  if (key) await identify(key).catch(() => apiKey.set(null));
}
