import { listed, measure, percent } from "../../lib/format.js";
import { html } from "../../lib/preact.js";
import { Meter } from "../../ui/figures.js";

const MARGIN = 0.06;

/** The usual range as a band, and the value as a mark, on a track that holds both. */
function Position({ value, range: [low, high] }) {
  const [least, most] = [Math.min(low, value), Math.max(high, value)];
  const place = (at) => MARGIN + ((1 - 2 * MARGIN) * (at - least)) / (most - least || 1);
  const tone = value < low || value > high ? "position outside" : "position";
  return html`<${Meter} tone=${tone} from=${place(low)} to=${place(high)} mark=${place(value)} />`;
}

function Reason({ column, value, share, summary, usual_range: range, usual_values: values }) {
  const isNumber = typeof value === "number";
  const usual = range ? range.map(measure).join(" to ") : values && listed(values);
  // A summary starts with the value, which is shown already.
  const words = summary ? summary.slice(summary.indexOf(", ") + 2) : usual && `usually ${usual}`;
  return html`
    <li>
      <div><strong>${column}</strong> <small>${percent(share)} of the score</small></div>
      <div>
        <strong>${isNumber ? measure(value) : (value ?? "missing")}</strong>
        <small>${words}</small>
      </div>
      ${range && isNumber && html`<${Position} value=${value} range=${range} />`}
    </li>
  `;
}

export const Reasons = ({ reasons }) => html`
  <h4>Why it stands out</h4>
  ${
    reasons.length
      ? html`
          <ul class="reasons">
            ${reasons.map((reason) => html`<${Reason} ...${reason} />`)}
          </ul>
        `
      : html`<p class="muted">No single column accounts for its score.</p>`
  }
`;
