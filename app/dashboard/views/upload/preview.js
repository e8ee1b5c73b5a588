import { api } from "../../lib/api.js";

const LINES_OF_TEXT = /\.(csv|tsv|txt|jsonl|ndjson)$/i;
const GLANCE_BYTES = 256 * 1024;
const LARGEST_WHOLE_BYTES = 30 * 1024 * 1024;
const NOTHING = { columns: [], kind: "tabular", settings: {} };

/** The server's guesses about a file. If it has none, the upload itself will say why. */
export async function previewOf(file) {
  const part = LINES_OF_TEXT.test(file.name) ? file.slice(0, GLANCE_BYTES) : file;
  if (part.size > LARGEST_WHOLE_BYTES) return NOTHING;
  return api.upload("/preview", new File([part], file.name)).catch(() => NOTHING);
}

export const likelyName = (file) =>
  file.name
    .replace(/(\.\w+)?(\.gz)?$/, "")
    .replace(/[^\w.-]+/g, "-")
    .replace(/^[_.-]+|-+$/g, "")
    .slice(0, 100);
