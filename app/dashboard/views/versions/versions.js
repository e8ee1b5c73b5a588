import { api, pathOf } from "../../lib/api.js";
import { count, percent } from "../../lib/format.js";
import { html } from "../../lib/preact.js";
import { useList } from "../../lib/requests.js";
import { ActionButton } from "../../ui/button.js";
import { Badge, When } from "../../ui/figures.js";
import { Card } from "../../ui/layout.js";
import { Empty } from "../../ui/states.js";
import { ListTable } from "../../ui/table.js";
import { toast } from "../../ui/toasts.js";
import { Compare, Estimate } from "./compare.js";
import { Jobs } from "./jobs.js";

function Actions({ detector, version, active }) {
  const path = pathOf(detector, `/versions/${version}`);
  const activate = () =>
    api.post(`${path}/activate`).then(() => toast(`Version ${version} is active.`));
  const download = () => api.download(`${path}/checkpoint`, `${detector.name}-v${version}.zip`);
  return html`
    ${
      !active &&
      html`
        <${ActionButton} look="small" action=${activate}>
          ${version < detector.active_version ? "Roll back" : "Activate"}
        <//>
      `
    }
    <${ActionButton}
      look="quiet small"
      icon="download"
      label="Download version ${version}"
      action=${download}
    />
  `;
}

export function Versions({ detector, training }) {
  const list = useList(pathOf(detector, "/versions"));
  const versions = list.data?.items ?? [];
  const columns = {
    Version: (row) => html`
      <strong>Version ${row.version}</strong>
      ${row.active && html`<${Badge} tone="good">Active<//>`}
    `,
    Trained: (row) => html`<${When} time=${row.created_at} />`,
    "Labeled anomalies": ({ report }) => count(report.labeled_anomalies),
    "Alert rate": ({ report }) => percent(report.alert_rate),
    Recall: ({ report }) => html`<${Estimate} estimate=${report.recall} format=${percent} />`,
    Actions: (row) => html`<${Actions} detector=${detector} ...${row} />`,
  };
  const empty = html`<${Empty} icon="layers" title="No versions yet">Each training adds one.<//>`;
  return html`
    <${Card}
      title="Versions"
      about="Rates are at each version's own threshold. A rollback applies at once."
    >
      <${ListTable} list=${list} rowKey="version" columns=${columns} empty=${empty} />
    <//>
    ${versions.length > 1 && html`<${Compare} key=${versions[0].version} versions=${versions} />`}
    <${Jobs} detector=${detector} training=${training} />
  `;
}
