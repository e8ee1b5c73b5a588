import { api, pathOf, saveLabel } from "../../lib/api.js";
import { kindOf } from "../../lib/detector.js";
import { html } from "../../lib/preact.js";
import { useList } from "../../lib/requests.js";
import { ActionButton } from "../../ui/button.js";
import { LabelBadge, When } from "../../ui/figures.js";
import { Card } from "../../ui/layout.js";
import { Empty } from "../../ui/states.js";
import { ListTable } from "../../ui/table.js";
import { RangeLink } from "../series/ranges.js";

const CHOICES = [
  ["anomaly", "Anomaly"],
  ["normal", "Normal"],
  [null, "Clear"],
];

/** A button for each label other than the current one. */
export const Relabel = ({ current, save }) =>
  CHOICES.filter(([label]) => label !== current).map(
    ([label, text]) =>
      html`<${ActionButton} key=${text} look="small" action=${() => save(label)}>${text}<//>`,
  );

export function Labels({ detector }) {
  const path = pathOf(detector, "/labels");
  const subject = kindOf(detector).keyRoles.timestamp
    ? { "Range (UTC)": (row) => html`<${RangeLink} detector=${detector} range=${row} />` }
    : { Record: (row) => html`<strong>${row.record_id}</strong>` };
  const columns = {
    ...subject,
    Label: (row) => html`<${LabelBadge} label=${row.label} otherwise="Cleared" />`,
    By: (row) => row.author,
    When: (row) => html`<${When} time=${row.created_at} />`,
    Actions: (row) =>
      html`<${Relabel} current=${row.label} save=${(label) => saveLabel(detector, row, label)} />`,
  };
  const exportAll = () => api.download(path, `${detector.name}-labels.csv`, { accept: "text/csv" });
  const empty = html`
    <${Empty} icon="tag" title="No labels yet">
      Those you give in review or upload in a file appear here.
    <//>
  `;
  return html`
    <${Card}
      title="Labels"
      about="The latest label wins, and counts from the next training."
      actions=${html`<${ActionButton} icon="download" action=${exportAll}>Export CSV<//>`}
    >
      <${ListTable} list=${useList(path)} columns=${columns} empty=${empty} />
    <//>
  `;
}
