import { axis, Chart, colour, uPlot } from "../../charts/chart.js";
import { count, score, width } from "../../lib/format.js";
import { html, useMemo } from "../../lib/preact.js";
import { histogram } from "./curve.js";

// The slider lies exactly over the plotted area, so both are laid out by these.
const INSET = { top: 30, right: 24, bottom: 30, left: 56 };
const SLIDER_PLACE = {
  inset: Object.values(INSET)
    .map((pixels) => `${pixels}px`)
    .join(" "),
};

const bars = (name) => ({
  fill: colour(name),
  width: 0,
  points: { show: false },
  paths: uPlot.paths.bars({ size: [0.8] }),
});

const OPTIONS = {
  height: 300,
  padding: [INSET.top, INSET.right, 0, 0],
  cursor: { show: false },
  scales: {
    x: { time: false, range: [0, 1] },
    // The few rows that matter would vanish beside the many usual ones on a linear scale.
    y: { distr: 3, range: (_chart, _least, most) => [0.5, 1.5 * (most ?? 1)] },
  },
  axes: [
    axis({ size: INSET.bottom, grid: { show: false } }),
    axis({
      size: INSET.left,
      splits: (_chart, _axis, _least, most) =>
        Array.from({ length: 1 + Math.log10(most) }, (_, power) => 10 ** power),
      filter: (_, ticks) => ticks,
      values: (_, ticks) => ticks.map(count),
    }),
  ],
  series: [{}, bars("usual"), bars("bad")],
};

/** The scores of the training rows, under a threshold that follows the pointer and arrow keys. */
export function Distribution({ report, threshold, onChange }) {
  const data = useMemo(() => {
    const bins = histogram(report);
    const side = (flagged) =>
      bins.map((bin) => (bin.score >= threshold === flagged && bin.rows) || null);
    return [bins.map((bin) => bin.score), side(false), side(true)];
  }, [report, threshold]);
  return html`
    <div class="distribution">
      <${Chart} label="Distribution of scores" options=${OPTIONS} data=${data} />
      <div class="slider" style=${SLIDER_PLACE}>
        <input
          type="range"
          aria-label="Threshold"
          min="0"
          max="1"
          step="0.001"
          value=${threshold}
          onInput=${(event) => onChange(event.target.valueAsNumber)}
        />
        <div class="cut" style=${{ left: width(threshold) }}><span>${score(threshold)}</span></div>
      </div>
    </div>
  `;
}
