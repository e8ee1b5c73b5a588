import { pathOf } from "../../lib/api.js";
import { capitalised, listed } from "../../lib/format.js";
import { html } from "../../lib/preact.js";
import { useList } from "../../lib/requests.js";
import { When } from "../../ui/figures.js";
import { Card } from "../../ui/layout.js";
import { Empty } from "../../ui/states.js";
import { ListTable } from "../../ui/table.js";

function described(value) {
  if (Array.isArray(value)) return listed(value) || "none";
  if (value === null || typeof value !== "object") return String(value ?? "none");
  return described(Object.entries(value).map((pair) => pair.join(" as ")));
}

const detailsOf = ({ detail }) =>
  Object.entries(detail)
    .map(([name, value]) => `${name.replaceAll("_", " ")}: ${described(value)}`)
    .join(" · ");

const COLUMNS = {
  Change: (row) => html`<strong>${capitalised(row.action.replace(".", " "))}</strong>`,
  Details: (row) => html`<span class="muted">${detailsOf(row)}</span>`,
  By: (row) => row.author,
  When: (row) => html`<${When} time=${row.created_at} />`,
};

export const Audit = ({ detector }) => html`
  <${Card}
    title="Audit trail"
    about="Which key changed the labels, threshold, active version or settings."
  >
    <${ListTable}
      list=${useList(pathOf(detector, "/audit"))}
      columns=${COLUMNS}
      empty=${html`<${Empty} icon="clock" title="Nothing has changed yet" />`}
    />
  <//>
`;
