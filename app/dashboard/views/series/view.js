import { sensorsOf } from "../../lib/detector.js";
import { linkTo, navigate, route } from "../../lib/router.js";
import { around, inIso, inMilliseconds } from "./ranges.js";

const SENSORS_AT_FIRST = 4;

function rangeIn(query) {
  const [start, end] = ["start", "end"].map((name) => Date.parse(query.get(name)));
  return start <= end ? { start, end } : null;
}

/**
 * What the chart shows lives in the address, so it can be shared, and Back undoes a zoom.
 * With `focus` there, the range is one to point at, and is shown amid its surroundings.
 */
export function useView(detector, allSeries) {
  const { query } = route.use();
  const span = allSeries.find((each) => each.series === query.get("series")) ?? allSeries[0];
  const available = sensorsOf(detector);
  const asked = query.getAll("sensor").filter((name) => available.includes(name));
  const focus = query.has("focus") ? rangeIn(query) : null;
  const view = {
    series: span.series,
    sensors: asked.length ? asked : available.slice(0, SENSORS_AT_FIRST),
    range: focus ? around(focus, span) : rangeIn(query),
  };
  function show(change) {
    const { series, sensors, range } = { ...view, ...change };
    navigate(linkTo(detector, "chart", { series, sensor: sensors, ...(range && inIso(range)) }));
  }
  return { view, show, available, focus, bounds: inMilliseconds(span) };
}
