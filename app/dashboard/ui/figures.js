import { fromNow, instant, width } from "../lib/format.js";
import { html } from "../lib/preact.js";

export const Badge = ({ tone = "", children }) =>
  html`<span class="badge ${tone}">${children}</span>`;

const LABELS = {
  anomaly: ["bad", "Anomaly"],
  normal: ["good", "Normal"],
  mixed: ["warn", "Mixed"],
};

export function LabelBadge({ label, otherwise }) {
  const [tone, text] = LABELS[label] ?? ["", otherwise];
  return html`<${Badge} tone=${tone}>${text}<//>`;
}

export const Stat = ({ title, value, note }) => html`
  <div class="stat" role="group" aria-label=${title}>
    <span class="muted">${title}</span>
    <strong>${value}</strong>
    <small>${note}</small>
  </div>
`;

/** A track on which `from` to `to` is filled, and `mark` is ticked. All run from 0 to 1. */
export const Meter = ({ from = 0, to, mark, tone = "" }) => html`
  <span class="meter ${tone}" aria-hidden="true">
    <i style=${{ left: width(from), width: width(to - from) }} />
    ${mark != null && html`<b style=${{ left: width(mark) }} />`}
  </span>
`;

export const When = ({ time }) =>
  html`<time datetime=${time} title="${instant(time)} UTC">${fromNow(time)}</time>`;
