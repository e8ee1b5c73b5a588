import { html, useLayoutEffect, useRef } from "../lib/preact.js";
import uPlot from "../vendor/uplot/uPlot.esm.js";

export { uPlot };

const darkScheme = matchMedia("(prefers-color-scheme: dark)");

/** A canvas cannot follow the style sheet, so it looks a colour up each time that it draws. */
export const colour = (name) => () =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

export const axis = (options) => ({
  font: "11px Inter, system-ui, sans-serif",
  stroke: colour("muted"),
  grid: { stroke: colour("grid"), width: 1 },
  ticks: { show: false },
  ...options,
});

/** A uPlot as wide as its place. It is built anew when `options` changes, so memoise those. */
export function Chart({ options, data, label }) {
  const holder = useRef();
  const plot = useRef();

  useLayoutEffect(() => {
    const size = () => ({ width: holder.current.clientWidth, height: options.height });
    const chart = new uPlot(
      { legend: { show: false }, ...options, ...size() },
      data,
      holder.current,
    );
    const redraw = () => chart.redraw();
    const resizing = new ResizeObserver(() => chart.setSize(size()));
    resizing.observe(holder.current);
    darkScheme.addEventListener("change", redraw);
    plot.current = chart;
    return () => {
      darkScheme.removeEventListener("change", redraw);
      resizing.disconnect();
      chart.destroy();
    };
  }, [options]);

  useLayoutEffect(() => plot.current.setData(data), [data]);

  const style = { height: `${options.height}px` };
  return html`<div class="chart" ref=${holder} role="img" aria-label=${label} style=${style} />`;
}
