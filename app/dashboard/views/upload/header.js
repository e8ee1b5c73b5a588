// A glance at a file, for suggestions only. The server does the real reading.

const DELIMITED = /\.(csv|tsv|txt)$/i;
const SEPARATORS = [",", ";", "\t", "|"];
const GLANCE_BYTES = 256 * 1024;
const GLANCE_LINES = 12;
const UTF_16_MARK = 0xff;

const LIKELY_NAMES = {
  id_column: /^((record|transaction|payment|event)[ _]?)?(id|uuid)$/i,
  label_column: /^(is[ _]?)?(label|anomaly|fraud|fault|outlier)$/i,
  series_column: /^(series|machine|asset|device)([ _]?(id|name))?$/i,
  timestamp_column: /^(time|timestamp|date|date[ _]?time|ts)$/i,
};

function cellsOf(line, separator) {
  const cell = new RegExp(`[${separator}](?:"((?:[^"]|"")*)"|([^${separator}]*))`, "g");
  const matches = [...(separator + line).matchAll(cell)];
  return matches.map(([, quoted, plain]) => (quoted?.replaceAll('""', '"') ?? plain).trim());
}

async function firstLines(file) {
  if (!DELIMITED.test(file.name)) return [];
  const bytes = new Uint8Array(await file.slice(0, GLANCE_BYTES).arrayBuffer());
  const text = new TextDecoder(bytes[0] === UTF_16_MARK ? "utf-16le" : "utf-8").decode(bytes);
  return text.split(/\r\n?|\n/, GLANCE_LINES);
}

/** The column names and first row of a delimited text file. Both are empty for other formats. */
export async function readHeader(file) {
  const lines = await firstLines(file).catch(() => []);
  // Decimal commas are in every row but the header, so the true separator is in more lines.
  const linesWith = (separator) => lines.filter((line) => line.includes(separator)).length;
  const [separator] = SEPARATORS.toSorted((a, b) => linesWith(b) - linesWith(a));
  const rows = lines.map((line) => cellsOf(line, separator));
  // Title rows above the header fill few cells.
  const filled = rows.map((row) => row.filter(Boolean).length);
  const header = filled.findIndex((cells) => cells > Math.max(...filled) / 2);
  return { names: rows[header] ?? [], firstRow: rows[header + 1] ?? [] };
}

export const likelyColumn = ({ names }, setting) =>
  names.find((name) => LIKELY_NAMES[setting].test(name));

/** A time column with nothing but numbers beside it looks like sensor readings. */
export function likelyKind(header) {
  const [id, time, series, label] = ["id", "timestamp", "series", "label"].map((role) =>
    likelyColumn(header, `${role}_column`),
  );
  const readings = header.firstRow.filter(
    (_, at) => ![time, series, label].includes(header.names[at]),
  );
  return time && !id && readings.every((cell) => /^[-+\d.,e]*$/i.test(cell))
    ? "timeseries"
    : "tabular";
}

export const likelyName = (file) =>
  file.name
    .replace(/(\.\w+)?(\.gz)?$/, "")
    .replace(/[^\w.-]+/g, "-")
    .replace(/^[_.-]+|-+$/g, "")
    .slice(0, 100);
