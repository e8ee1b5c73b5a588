import { createStore } from "./store.js";

/** The key that requests carry. It turns null when the server stops taking it. */
export const apiKey = createStore(null);

export const pathOf = (detector, rest = "") =>
  `/detectors/${encodeURIComponent(detector.name)}${rest}`;

/** Blank values are left out, and a list repeats its name. */
export function withQuery(path, query = {}) {
  const pairs = Object.entries(query)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
    .filter(([, value]) => value != null && value !== "");
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

async function send(method, path, { headers, ...options }) {
  const request = { method, headers: { Authorization: `Bearer ${apiKey.get()}`, ...headers } };
  const reply = await fetch(`/v1${path}`, { ...request, ...options }).catch((cause) => {
    throw new Error("The server cannot be reached. Check the connection and try again.", { cause });
  });
  if (reply.ok) return reply;
  if (reply.status === 401) apiKey.set(null);
  const problem = await reply.json().catch(() => ({}));
  const detail = problem.detail ?? `The server answered with status ${reply.status}.`;
  throw Object.assign(new Error(detail), { status: reply.status });
}

async function exchange(method, path, options) {
  const reply = await send(method, path, options);
  return reply.status === 204 ? null : reply.json();
}

const withJson = (method) => (path, body) =>
  exchange(method, path, {
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

function formWith(file) {
  const form = new FormData();
  form.append("file", file);
  return form;
}

// One key per chosen file: sending it again after a lost reply adds nothing twice.
const uploadKeys = new WeakMap();

function upload(path, file) {
  if (!uploadKeys.has(file)) {
    uploadKeys.set(file, crypto.getRandomValues(new Uint32Array(4)).join("-"));
  }
  const headers = { "Idempotency-Key": uploadKeys.get(file) };
  return exchange("POST", path, { headers, body: formWith(file) });
}

/** A plain link cannot carry the key, so the reply is fetched and then saved. */
async function download(path, filename, { accept = "*/*", file } = {}) {
  const options = { headers: { Accept: accept }, body: file && formWith(file) };
  const reply = await send(file ? "POST" : "GET", path, options);
  const href = URL.createObjectURL(await reply.blob());
  Object.assign(document.createElement("a"), { href, download: filename }).click();
  URL.revokeObjectURL(href);
}

export const api = {
  get: (path, signal) => exchange("GET", path, { signal }),
  post: withJson("POST"),
  put: withJson("PUT"),
  patch: withJson("PATCH"),
  delete: (path) => exchange("DELETE", path, {}),
  upload,
  download,
};

/** Each label names a record, an incident or a range; a `label` of null clears it. */
export function saveLabel(detector, { record_id, incident_id, series, start, end }, label) {
  // An incident may have grown since it was shown.
  if (incident_id) return api.post(pathOf(detector, `/incidents/${incident_id}/label`), { label });
  const target = record_id ? { record_id } : { series: series ?? "", start, end };
  return api.post(pathOf(detector, "/labels"), { labels: [{ ...target, label }] });
}
