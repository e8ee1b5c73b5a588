import { api, pathOf } from "../../lib/api.js";
import { counted, listed, score } from "../../lib/format.js";
import { html, useState } from "../../lib/preact.js";
import { useList } from "../../lib/requests.js";
import { Badge, LabelBadge } from "../../ui/figures.js";
import { Select } from "../../ui/form.js";
import { Card } from "../../ui/layout.js";
import { Empty } from "../../ui/states.js";
import { ListTable } from "../../ui/table.js";
import { Relabel } from "../detector/labels.js";
import { Resemblance } from "../review/item.js";
import { Downtime } from "./downtime.js";
import { RangeLink } from "./ranges.js";

const STATUSES = { "": "Open and closed", open: "Open", closed: "Closed" };

const isSilence = (incident) => incident.kind === "silence";

export function Incidents({ detector }) {
  const path = pathOf(detector, "/incidents");
  const [status, setStatus] = useState("");
  const list = useList(path, { query: { status }, pollMs: () => 5_000 });
  const columns = {
    "When (UTC)": (row) => html`
      <${RangeLink} detector=${detector} range=${row} />
      ${row.status === "open" && html`<${Badge} tone="bad">Open<//>`}
      <div><small>${counted(row.points, "point")}</small></div>
    `,
    Peak: (row) => !isSilence(row) && score(row.peak_score),
    Sensors: (row) => html`
      ${listed(row.sensors) || "All"}
      <div><small>${row.reasons[0]?.summary}</small></div>
    `,
    Verdict: (row) =>
      isSilence(row)
        ? html`<${Badge}>Silence<//>`
        : html`<${row.label ? LabelBadge : Resemblance} ...${row} />`,
    Actions: (row) =>
      !isSilence(row) &&
      html`
        <${Relabel}
          current=${row.label}
          save=${(label) => api.post(`${path}/${row.id}/label`, { label })}
        />
      `,
  };
  const filter = html`
    <${Select}
      aria-label="Status"
      options=${STATUSES}
      value=${status}
      onChange=${(event) => setStatus(event.target.value)}
    />
  `;
  const empty = html`
    <${Empty} icon="bell" title="No ${status} incidents">
      One opens when streamed points cross the threshold, or stop coming.
    <//>
  `;
  return html`
    <${Card}
      title="Incidents"
      about="Runs of flagged points in the live stream. Labeling one teaches the next version."
      actions=${filter}
    >
      <${ListTable} list=${list} rowKey="id" columns=${columns} empty=${empty} />
    <//>
    <${Downtime} detector=${detector} />
  `;
}
