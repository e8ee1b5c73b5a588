import { api, pathOf, saveLabel } from "../../lib/api.js";
import { timeRange } from "../../lib/format.js";
import { html } from "../../lib/preact.js";
import { ActionButton, Button } from "../../ui/button.js";
import { toast } from "../../ui/toasts.js";
import { inIso, moved } from "./ranges.js";

export function ZoomButtons({ visible, bounds, zoomed, onZoom }) {
  const step = (icon, label, move, disabled) => html`
    <${Button}
      icon=${icon}
      label=${label}
      disabled=${disabled}
      onClick=${() => onZoom(moved(visible, move, bounds))}
    />
  `;
  const [atStart, atEnd] = [visible.start <= bounds.start, visible.end >= bounds.end];
  return html`
    <div class="row">
      ${step("left", "Earlier", { pan: -0.5 }, atStart)}
      ${step("right", "Later", { pan: 0.5 }, atEnd)} ${step("zoomIn", "Zoom in", { zoom: 1 / 3 })}
      ${step("zoomOut", "Zoom out", { zoom: 3 }, atStart && atEnd)}
      <${Button} disabled=${!zoomed} onClick=${() => onZoom(null)}>Show all<//>
    </div>
  `;
}

/** What can be done with the selected range. It keeps its place, so the chart does not jump. */
export function SelectionBar({ detector, series, visible, selection, onSelect, onZoom }) {
  if (!selection) {
    return html`
      <div class="row selection">
        <span class="grow muted">Drag across the chart to zoom in on a range, or to label it.</span>
        <${Button} look="quiet small" onClick=${() => onSelect(visible)}>Select all in view<//>
      </div>
    `;
  }
  const range = { series, ...inIso(selection) };
  const choice = (text, look, save, done) => {
    async function action() {
      await save();
      toast(done);
      onSelect(null);
    }
    return html`<${ActionButton} look="small ${look}" action=${action}>${text}<//>`;
  };
  const label = (value) => () => saveLabel(detector, range, value);
  const addDowntime = () => api.post(pathOf(detector, "/downtime"), range);
  return html`
    <div class="row selection active" role="group" aria-label="Selected range">
      <strong class="grow">${timeRange(selection)}</strong>
      <${Button} look="small primary" icon="zoomIn" onClick=${() => onZoom(selection)}>Zoom<//>
      ${choice("Anomaly", "anomaly", label("anomaly"), "Labeled as an anomaly.")}
      ${choice("Normal", "normal", label("normal"), "Labeled as normal.")}
      ${choice("Clear label", "", label(null), "Label cleared.")}
      ${choice("Downtime", "", addDowntime, "Marked as downtime.")}
      <${Button} look="quiet small" icon="close" label="Deselect" onClick=${() => onSelect(null)} />
    </div>
  `;
}
