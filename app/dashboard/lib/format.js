const LOCALE = "en-US";
export const NOTHING = "–";

function numberFormat(options) {
  const { format } = new Intl.NumberFormat(LOCALE, options);
  return (value) => (value == null ? NOTHING : format(value));
}

export const count = numberFormat({ maximumFractionDigits: 0 });
export const score = numberFormat({ minimumFractionDigits: 3, maximumFractionDigits: 3 });
export const percent = numberFormat({ style: "percent", maximumSignificantDigits: 2 });

// Keeps 1,000,003.2 apart from 1,000,000, and 0.00123 apart from 0.
export const measure = numberFormat({
  maximumSignificantDigits: 4,
  maximumFractionDigits: 2,
  roundingPriority: "morePrecision",
});

export const counted = (number, noun, plural = `${noun}s`) =>
  `${count(number)} ${number === 1 ? noun : plural}`;

export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

export function listed(names, most = 5) {
  const shown = names.slice(0, most).join(", ");
  return names.length > most ? `${shown} and ${count(names.length - most)} more` : shown;
}

export const iso = (time) => new Date(time).toISOString();

/** Times in the data are shown in UTC, so that everybody reads the same ones. */
export const instant = (time) => iso(time).slice(0, 19).replace("T", " ").replace(/:00$/, "");

export function timeRange({ start, end }) {
  const [from, to] = [instant(start), instant(end)];
  if (from === to) return from;
  return `${from} to ${from.slice(0, 10) === to.slice(0, 10) ? to.slice(11) : to}`;
}

const relative = new Intl.RelativeTimeFormat(LOCALE);
const SECONDS_IN = { year: 31_557_600, month: 2_629_800, day: 86_400, hour: 3_600, minute: 60 };

export function fromNow(time) {
  const seconds = (new Date(time) - Date.now()) / 1000;
  const [unit, size] =
    Object.entries(SECONDS_IN).find(([, size]) => Math.abs(seconds) >= size) ?? [];
  return unit ? relative.format(Math.round(seconds / size), unit) : "just now";
}

/** A share as a CSS length, kept inside its bar. */
export const width = (share) => `${100 * Math.min(1, Math.max(0, share))}%`;
