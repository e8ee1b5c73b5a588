import { pathOf } from "../../lib/api.js";
import { count } from "../../lib/format.js";
import { html, useMemo, useState } from "../../lib/preact.js";
import { useResource } from "../../lib/requests.js";
import { Card } from "../../ui/layout.js";
import { Empty, Loaded, Notice } from "../../ui/states.js";
import { Lanes, usePlot } from "./lanes.js";
import { SensorPicker, SeriesPicker } from "./pickers.js";
import { useAllSeries } from "./ranges.js";
import { SelectionBar, ZoomButtons } from "./tools.js";
import { useView } from "./view.js";

function useDowntime(detector, series) {
  const { data } = useResource(pathOf(detector, "/downtime?limit=1000"));
  const applies = (each) => each.series === null || each.series === series;
  const ends = (each) => [Date.parse(each.start), Date.parse(each.end)];
  return useMemo(() => data?.items.filter(applies).map(ends), [data, series]);
}

function SeriesChart({ detector, allSeries }) {
  const { view, show, available, bounds, focus } = useView(detector, allSeries);
  const [selection, select] = useState(focus);
  const downtime = useDowntime(detector, view.series);
  const plot = usePlot(detector, view);
  const { times = [] } = plot.data ?? {};
  const visible = view.range ?? (plot.data?.truncated ? { ...bounds, start: times[0] } : bounds);
  function look(change) {
    select(null);
    show(change);
  }
  const hide = (name) => show({ sensors: view.sensors.filter((each) => each !== name) });
  const lanes = (data) => html`
    ${
      data.truncated &&
      html`
        <${Notice}>
          This range is long, so only its latest ${count(data.points)} points are drawn.
        <//>
      `
    }
    <div class="lanes" aria-busy=${plot.outdated}>
      <${Lanes}
        plot=${data}
        sensors=${view.sensors}
        downtime=${downtime}
        selection=${selection}
        onSelect=${select}
        onHide=${view.sensors.length > 1 && hide}
      />
    </div>
  `;
  return html`
    <div class="row">
      ${
        detector.series_column &&
        html`
          <${SeriesPicker}
            allSeries=${allSeries}
            chosen=${view.series}
            onChoose=${(series) => look({ series, range: null })}
          />
        `
      }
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
  const allSeries = useAllSeries(detector);
  return html`<${Card}><${Loaded} resource=${allSeries} view=${view} /><//>`;
}
