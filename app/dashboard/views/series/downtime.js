import { api, pathOf } from "../../lib/api.js";
import { NOTHING } from "../../lib/format.js";
import { html } from "../../lib/preact.js";
import { useList } from "../../lib/requests.js";
import { ActionButton } from "../../ui/button.js";
import { Field, Form } from "../../ui/form.js";
import { Card } from "../../ui/layout.js";
import { ListTable } from "../../ui/table.js";
import { inIso, RangeLink } from "./ranges.js";

export function Downtime({ detector }) {
  const path = pathOf(detector, "/downtime");
  async function add({ start, end, ...rest }, form) {
    await api.post(path, { ...rest, ...inIso({ start: `${start}Z`, end: `${end}Z` }) });
    form.reset();
  }
  const columns = {
    "Range (UTC)": (row) => html`<${RangeLink} detector=${detector} range=${row} />`,
    Note: (row) => row.note ?? NOTHING,
    Actions: (row) => html`
      <${ActionButton} look="quiet small" action=${() => api.delete(`${path}/${row.id}`)}>
        Remove
      <//>
    `,
  };
  return html`
    <${Card}
      title="Downtime"
      about="Past or planned stops. They raise no alerts, and are left out of training."
    >
      <${ListTable} list=${useList(path)} rowKey="id" columns=${columns} />
      <${Form} verb="Add downtime" submit=${add}>
        <div class="fields">
          <${Field} label="From (UTC)" name="start" type="datetime-local" required />
          <${Field} label="To (UTC)" name="end" type="datetime-local" required />
          ${
            detector.series_column &&
            html` <${Field} label="Series" name="series" placeholder="All" /> `
          }
          <${Field} label="Note" name="note" placeholder="Optional" />
        </div>
      <//>
    <//>
  `;
}
