import { Chart } from "../../charts/chart.js";
import { laneOptions } from "../../charts/lane-options.js";
import { pathOf, withQuery } from "../../lib/api.js";
import { instant, measure, score } from "../../lib/format.js";
import { html, useMemo, useRef, useState } from "../../lib/preact.js";
import { useResource } from "../../lib/requests.js";
import { Button } from "../../ui/button.js";
import { Empty } from "../../ui/states.js";
import { inIso } from "./ranges.js";

const BUCKETS = 800;
const NO_RANGES = [];

export function usePlot(detector, { series, sensors, range, frozen }) {
  const query = { series, columns: sensors, buckets: BUCKETS, ...(range && inIso(range)) };
  return useResource(withQuery(pathOf(detector, "/plot"), query), { frozen });
}

function Lane(props) {
  const { title, lines, reading, plot, selection, downtime, isScore, isLast, height, onHide } =
    props;
  const live = useRef();
  live.current = props;
  const selectable = Boolean(props.onSelect);
  const options = useMemo(
    () => laneOptions({ isScore, isLast, height, selectable }, live),
    [isLast],
  );
  // New data redraws the chart, and so its marks too.
  const data = useMemo(
    () => [plot.times, ...lines],
    [plot, selection?.start, selection?.end, downtime],
  );
  return html`
    <div class="lane">
      <div class="row">
        <strong class="grow">${title}</strong>
        <small>${reading}</small>
        ${
          onHide &&
          !isScore &&
          html`
            <${Button}
              look="quiet"
              icon="close"
              label="Hide ${title}"
              onClick=${() => onHide(title)}
            />
          `
        }
      </div>
      <${Chart} label="Chart of ${title}" options=${options} data=${data} />
    </div>
  `;
}

function scoreLane({ times, scores, threshold }, hovered) {
  const reading = hovered == null ? `threshold ${score(threshold)}` : score(scores[hovered]);
  return {
    key: "score",
    title: "Score",
    isScore: true,
    lines: [scores, times.map(() => threshold)],
    reading,
  };
}

function sensorLane(name, { low, high }, hovered) {
  const ends = hovered == null ? [] : [...new Set([low[hovered], high[hovered]])];
  return {
    key: `sensor ${name}`,
    title: name,
    lines: [high, low],
    reading: ends.map(measure).join(" to "),
  };
}

const Legend = ({ time, withDowntime }) => html`
  <div class="row legend">
    <span class="flagged">Flagged</span>
    <span class="anomaly">Labeled anomaly</span>
    <span class="normal">Labeled normal</span>
    ${withDowntime && html`<span class="downtime">Downtime</span>`}
    <small>${time == null ? "Times are in UTC" : `${instant(time)} UTC`}</small>
  </div>
`;

/** The score and some sensors, one above the other on a shared time axis. */
export function Lanes({ plot, sensors, downtime = NO_RANGES, height = 104, ...shared }) {
  const [hovered, setHovered] = useState(null);
  if (!plot.points) {
    return html`<${Empty} icon="pulse" title="No points in this range">Zoom out to find some.<//>`;
  }
  const lanes = [
    ...(plot.scores ? [scoreLane(plot, hovered)] : []),
    ...sensors
      .filter((name) => Object.hasOwn(plot.channels, name))
      .map((name) => sensorLane(name, plot.channels[name], hovered)),
  ];
  const common = { plot, downtime, height, onHover: setHovered, ...shared };
  return html`
    <div>
      ${lanes.map(
        (lane) => html` <${Lane} isLast=${lane === lanes.at(-1)} ...${common} ...${lane} /> `,
      )}
      <${Legend} time=${plot.times[hovered]} withDowntime=${downtime.length > 0} />
    </div>
  `;
}
