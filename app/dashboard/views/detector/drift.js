import { pathOf } from "../../lib/api.js";
import { count, listed, NOTHING, percent } from "../../lib/format.js";
import { html } from "../../lib/preact.js";
import { useResource } from "../../lib/requests.js";
import { Badge, Meter, Stat } from "../../ui/figures.js";
import { Card } from "../../ui/layout.js";
import { Empty, Loaded, Notice } from "../../ui/states.js";
import { ColumnTable } from "../../ui/table.js";

const COLUMNS = {
  Column: (row) => html`<strong>${row.column}</strong>`,
  State: (row) =>
    html`<${Badge} tone=${row.drifted ? "warn" : ""}>${row.drifted ? "Drifted" : "Steady"}<//>`,
  "Distance and its limit": (row) => html`
    <${Meter} to=${row.distance} mark=${row.limit} tone=${row.drifted ? "warn" : ""} />
    ${percent(row.distance)}
  `,
  "Never seen": (row) => percent(row.outside_share),
  Gaps: (row) => percent(row.gap_share),
  "New categories": (row) => listed(row.new_categories) || NOTHING,
};

const worstFirst = (a, b) => b.drifted - a.drifted || b.distance / b.limit - a.distance / a.limit;

function report({ records, drifted, alert_rate: alerts, columns }) {
  if (!records) {
    return html`
      <${Empty} icon="drift" title="No traffic yet">
        Drift shows here once this version has scored new data.
      <//>
    `;
  }
  const moved = columns.filter((each) => each.drifted).map((each) => each.column);
  return html`
    ${
      drifted
        ? html`
            <${Notice} tone="warn">
              ${alerts.drifted && html`<strong>Alerts are well above the expected rate.</strong>`}
              ${moved.length > 0 && html`<strong>Drift in ${listed(moved)}.</strong>`} If this is
              the new normal, add recent data and retrain.
            <//>
          `
        : html`<${Notice} tone="good">No drift has been found in recent traffic.<//>`
    }
    <div class="stats">
      <${Stat} title="Recent traffic" value=${count(records)} note="rows compared" />
      <${Stat}
        title="Recent alert rate"
        value=${percent(alerts.recent)}
        note="${percent(alerts.expected)} expected"
      />
      <${Stat}
        title="Drifted columns"
        value=${count(moved.length)}
        note="of ${count(columns.length)}"
      />
    </div>
    <${ColumnTable} rows=${columns.toSorted(worstFirst)} rowKey="column" columns=${COLUMNS} />
  `;
}

export const Drift = ({ detector }) => html`
  <${Card}
    title="Drift"
    about="Recent traffic against the data that the active version learned from."
  >
    <${Loaded}
      resource=${useResource(pathOf(detector, "/drift"), { pollMs: () => 5_000 })}
      view=${report}
    />
  <//>
`;
