import { pathOf } from "../../lib/api.js";
import { kindOf } from "../../lib/detector.js";
import { iso, timeRange } from "../../lib/format.js";
import { html } from "../../lib/preact.js";
import { useResource } from "../../lib/requests.js";
import { linkTo } from "../../lib/router.js";

const LEAST_POINTS_AROUND = 90;

/** Each series' name, first and last time, and number of points. */
export const useAllSeries = (detector) =>
  useResource(kindOf(detector).keyRoles.series && pathOf(detector, "/series?limit=10000"), {
    frozen: true,
  });

export const inMilliseconds = ({ start, end }) => ({
  start: +new Date(start),
  end: +new Date(end),
});

export const inIso = ({ start, end }) => ({ start: iso(start), end: iso(end) });

/** The range with enough on both sides to show what usual looks like. */
export function around(range, series) {
  const { start, end } = inMilliseconds(range);
  const step = (Date.parse(series.end) - Date.parse(series.start)) / series.points;
  const margin = Math.max(3 * (end - start), LEAST_POINTS_AROUND * step);
  return { start: start - margin, end: end + margin };
}

/** The range stretched by `zoom` and moved by `pan` of its length, but kept within `bounds`. */
export function moved({ start, end }, { zoom = 1, pan = 0 }, bounds) {
  const length = Math.min((end - start) * zoom, bounds.end - bounds.start);
  const wanted = (start + end - length) / 2 + pan * length;
  const first = Math.max(bounds.start, Math.min(wanted, bounds.end - length));
  return { start: first, end: first + length };
}

/** Names a range, and leads to it on the chart. */
export function RangeLink({ detector, range }) {
  const query = {
    series: range.series,
    sensor: range.reasons?.map((each) => each.column),
    ...inIso(range),
    focus: 1,
  };
  const text = [range.series, timeRange(range)].filter(Boolean).join(" · ");
  return html`<a href=${linkTo(detector, "chart", query)}>${text}</a>`;
}
