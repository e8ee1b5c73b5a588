// A glance at a file, for suggestions only. The server does the real reading.

const DELIMITED = /\.(csv|tsv|txt)$/i;
const SEPARATORS = [",", ";", "\t", "|"];
const GLANCE_BYTES = 256 * 1024;
const GLANCE_LINES = 12;

const LIKELY_NAMES = {
  id_column: /^((record|transaction|payment|event)[ _]?)?(id|uuid)$/i,
  label_column: /^(is[ _]?)?(label|anomaly|fraud|fault|outlier)$/i,
  series_column: /^(series|machine|asset|device)([ _]?(id|name))?$/i,
  timestamp_column: /^(time|timestamp|date|date[ _]?time|ts)$/i,
};

const longest = (lists) =>
  lists.reduce((best, each) => (each.length > best.length ? each : best), []);

function cellsOf(line, separator) {
  const outsideQuotes = new RegExp(`[${separator}](?=(?:[^"]*"[^"]*")*[^"]*$)`);
  const cells = line.split(line.includes('"') ? outsideQuotes : separator);
  return cells.map((cell) =>
    cell
      .trim()
      .replace(/^"(.*)"$/, "$1")
      .replaceAll('""', '"'),
  );
}

/** The column names and first row of a delimited text file. Both are empty for other formats. */
export async function readHeader(file) {
  const glance = file.slice(0, DELIMITED.test(file.name) ? GLANCE_BYTES : 0);
  const lines = (await glance.text().catch(() => "")).split(/\r\n?|\n/, GLANCE_LINES);
  const widthWith = (separator) => lines.filter((line) => line.includes(separator)).length;
  // Decimal commas are in every row but the header, so the true separator is in more lines.
  const [separator] = SEPARATORS.toSorted((a, b) => widthWith(b) - widthWith(a));
  const rows = lines.map((line) => cellsOf(line, separator));
  // Title rows above the header fill fewer cells than it does.
  const most = longest(rows.map((row) => row.filter(Boolean))).length;
  const header = rows.findIndex(
    (row) => row.filter(Boolean).length >= Math.max(most - 1, most / 2 + 0.5),
  );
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
