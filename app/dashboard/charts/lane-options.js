// How uPlot draws one lane of a time series: the score, or one sensor.

import { measure } from "../lib/format.js";
import { axis, colour, uPlot } from "./chart.js";

const TIME_AXIS_HEIGHT = 40;
const STRIP_HEIGHT = 4;
const DAY = "{MMM} {D}";
// From which step on, in milliseconds, ticks take which form; then what a new year or day adds.
const TIME_TICKS = [
  [28 * 86_400_000, "{MMM}", "\n{YYYY}", null, null, null, null, null, 1],
  [86_400_000, DAY, "\n{YYYY}", null, null, null, null, null, 1],
  [60_000, "{HH}:{mm}", `\n${DAY}, {YYYY}`, null, `\n${DAY}`, null, null, null, 1],
  [1_000, "{HH}:{mm}:{ss}", `\n${DAY}, {YYYY}`, null, `\n${DAY}`, null, null, null, 1],
  [1, "{mm}:{ss}.{fff}", `\n${DAY}, {HH}h`, null, `\n${DAY}, {HH}h`, null, null, null, 1],
];

/** Fills each range over the lane's height, or as a strip along its foot. */
function paintRanges(chart, ranges, name, { strip } = {}) {
  const { ctx, bbox } = chart;
  const height = strip ? STRIP_HEIGHT * uPlot.pxRatio : bbox.height;
  ctx.fillStyle = colour(name)();
  for (const range of ranges) {
    const [left, right] = range.map((time) => chart.valToPos(time, "x", true));
    const width = Math.max(right - left, 1.5 * uPlot.pxRatio);
    ctx.fillRect(left, bbox.top + bbox.height - height, width, height);
  }
}

function paintMarks(chart, { plot, downtime, selection }) {
  const { ctx, bbox } = chart;
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  paintRanges(chart, downtime, "downtime");
  paintRanges(chart, plot.flagged, "flagged");
  if (selection) {
    const { start, end } = selection;
    paintRanges(chart, [[start, end]], "selection");
    paintRanges(
      chart,
      [
        [start, start],
        [end, end],
      ],
      "selection-edge",
    );
  }
  paintRanges(chart, plot.labeled_anomaly, "bad", { strip: true });
  paintRanges(chart, plot.labeled_normal, "good", { strip: true });
  ctx.restore();
}

function takeSelection(chart, onSelect) {
  const { left, width } = chart.select;
  if (!width) return;
  const [start, end] = [left, left + width].map((position) => chart.posToVal(position, "x"));
  chart.setSelect({ width: 0, height: 0 }, false);
  onSelect?.({ start: Math.floor(start), end: Math.ceil(end) });
}

const line = (name, more) => ({
  stroke: colour(name),
  width: 1.25,
  points: { show: false },
  ...more,
});

/** `live` is a ref to the lane's latest props, so that the chart outlasts their changes. */
export const laneOptions = ({ isScore, isLast, height, selectable }, live) => ({
  height: height + (isLast ? TIME_AXIS_HEIGHT : 0),
  padding: [6, 12, isLast ? 0 : 6, 0],
  ms: 1,
  tzDate: (time) => uPlot.tzDate(new Date(time), "Etc/UTC"),
  scales: { y: isScore ? { range: [0, 1] } : {} },
  axes: [
    axis(
      isLast
        ? { size: TIME_AXIS_HEIGHT, values: TIME_TICKS, space: 80 }
        : { size: 0, values: () => [], space: 80 },
    ),
    axis({ size: 68, space: 20, values: (_, ticks) => ticks.map(measure) }),
  ],
  series: isScore
    ? [{}, line("score"), line("bad", { dash: [4, 4], width: 1 })]
    : [{}, line("accent"), line("accent")],
  bands: isScore ? [] : [{ series: [1, 2], fill: colour("accent-band") }],
  cursor: {
    y: false,
    points: { show: false },
    drag: { x: selectable, y: false, setScale: false, dist: 4 },
    bind: { dblclick: () => null },
    sync: { key: "lanes", filters: { pub: (type) => type === "mousemove" } },
  },
  hooks: {
    drawAxes: [(chart) => paintMarks(chart, live.current)],
    setCursor: [(chart) => live.current.onHover(chart.cursor.idx)],
    setSelect: [(chart) => takeSelection(chart, live.current.onSelect)],
  },
});
