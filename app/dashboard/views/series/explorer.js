import { pathOf } from "../../lib/api.js";
import { sensorsOf } from "../../lib/detector.js";
import { count } from "../../lib/format.js";
import { html, useMemo, useState } from "../../lib/preact.js";
import { useResource } from "../../lib/requests.js";
import { linkTo, navigate, route } from "../../lib/router.js";
import { Card } from "../../ui/layout.js";
import { Empty, Loaded, Notice } from "../../ui/states.js";
import { Lanes, usePlot } from "./lanes.js";
import { SensorPicker, SeriesPicker } from "./pickers.js";
import { inIso, inMilliseconds } from "./ranges.js";
import { SelectionBar, ZoomButtons } from "./tools.js";

const SENSORS_AT_FIRST = 4;

/** What the chart shows lives in the address, so it can be shared, and Back undoes a zoom. */
function useView(detector, allSeries) {
  const { query } = route.use();
  const span = allSeries.find((each) => each.series === query.get("series")) ?? allSeries[0];
  const available = sensorsOf(detector);
  const asked = query.getAll("sensor").filter((name) => available.includes(name));
  const range = { start: Date.parse(query.get("start")), end: Date.parse(query.get("end")) };
  const view = {
    series: span.series,
    sensors: asked.length ? asked : available.slice(0, SENSORS_AT_FIRST),
    range: range.start <= range.end ? range : null,
  };
  function show(change) {
    const { series, sensors, range } = { ...view, ...change };
    navigate(linkTo(detector, "chart", { series, sensor: sensors, ...(range && inIso(range)) }));
  }
  return { view, show, available, bounds: inMilliseconds(span) };
}

function useDowntime(detector, series) {
  const { data } = useResource(pathOf(detector, "/downtime?limit=1000"));
  const applies = (each) => each.series === null || each.series === series;
  const ends = (each) => [Date.parse(each.start), Date.parse(each.end)];
  return useMemo(() => data?.items.filter(applies).map(ends), [data, series]);
}

function SeriesChart({ detector, allSeries }) {
  const { view, show, available, bounds } = useView(detector, allSeries);
  const [selection, select] = useState(null);
  const downtime = useDowntime(detector, view.series);
  const plot = usePlot(detector, view);
  const { times = [] } = plot.data ?? {};
  const visible = view.range ?? (plot.data?.truncated ? { ...bounds, start: times[0] } : bounds);
  function look(change) {
    select(null);
    show(change);
  }
  const lanes = (data) => html`
    ${data.truncated && html`<${Notice}>This range is long, so only its latest ${count(data.points)} points are drawn.<//>`}
    <div class="lanes" aria-busy=${plot.outdated}>
      <${Lanes}
        plot=${data}
        sensors=${view.sensors}
        downtime=${downtime}
        selection=${selection}
        onSelect=${select}
      />
    </div>
  `;
  return html`
    <div class="row">
      <${SeriesPicker}
        allSeries=${allSeries}
        chosen=${view.series}
        onChoose=${(series) => look({ series, range: null })}
      />
      <${SensorPicker}
        available=${available}
        chosen=${view.sensors}
        onChoose=${(sensors) => show({ sensors })}
      />
      <span class="grow" />
      <${ZoomButtons}
        visible=${visible}
        bounds=${bounds}
        zoomed=${Boolean(view.range)}
        onZoom=${(range) => look({ range })}
      />
    </div>
    <${SelectionBar}
      detector=${detector}
      series=${view.series}
      visible=${visible}
      selection=${selection}
      onSelect=${select}
      onZoom=${(range) => look({ range })}
    />
    <${Loaded} resource=${plot} view=${lanes} />
  `;
}

export function Explorer({ detector }) {
  const view = ({ items }) =>
    items.length
      ? html`<${SeriesChart} detector=${detector} allSeries=${items} />`
      : html`<${Empty} icon="pulse" title="No points yet">Upload a file or stream some points.<//>`;
  const allSeries = useResource(pathOf(detector, "/series?limit=10000"));
  return html`<${Card}><${Loaded} resource=${allSeries} view=${view} /><//>`;
}
