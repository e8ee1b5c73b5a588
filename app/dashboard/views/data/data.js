import { api, pathOf } from "../../lib/api.js";
import { kindOf } from "../../lib/detector.js";
import { count, counted } from "../../lib/format.js";
import { html } from "../../lib/preact.js";
import { useList } from "../../lib/requests.js";
import { ConfirmButton } from "../../ui/button.js";
import { When } from "../../ui/figures.js";
import { Card } from "../../ui/layout.js";
import { Notice, Warnings } from "../../ui/states.js";
import { ListTable } from "../../ui/table.js";
import { TrainButton } from "../detector/training.js";
import { AddData } from "../upload/add-data.js";
import { Columns } from "./columns.js";
import { Quality } from "./quality.js";

function Uploads({ detector, list }) {
  const takeBack = (row) => api.delete(pathOf(detector, `/uploads/${row.upload_id}`));
  const columns = {
    Upload: (row) => html`
      <strong>${row.kind === "anomalies" ? "Known anomalies" : "Data"} #${row.upload_id}</strong>
      <${Warnings} warnings=${row.warnings} />
    `,
    Rows: (row) => count(row.rows),
    When: (row) => html`<${When} time=${row.created_at} />`,
    Actions: (row) => html`
      <${ConfirmButton}
        verb="Take back"
        question="Take this upload back?"
        action=${() => takeBack(row)}
        consequence="This deletes ${counted(row.rows, "row")} and the labels on them."
      />
    `,
  };
  const streamed = html`
    <${ConfirmButton}
      verb="Take back streamed points"
      question="Take all streamed points back?"
      action=${() => api.delete(pathOf(detector, "/stream"))}
      consequence="This deletes every streamed point, with its labels and incidents. Uploads stay."
    />
  `;
  return html`
    <${Card}
      title="Uploads"
      about="Add more history, or a file of known anomalies."
      actions=${kindOf(detector).streams && detector.counts.records > 0 && streamed}
    >
      <${AddData} detector=${detector} />
      <${ListTable} list=${list} rowKey="upload_id" columns=${columns} />
    <//>
  `;
}

export function Data({ detector, training }) {
  const uploads = useList(pathOf(detector, "/uploads"));
  const hasData = detector.counts.records > 0;
  const awaitsTraining = hasData && !detector.active_version && !training.running;
  const train = html`
    <${TrainButton} detector=${detector} training=${training}> Looks right, train <//>
  `;
  return html`
    ${
      awaitsTraining &&
      html`
        <${Notice} actions=${train}>
          <strong>Check the columns, then train.</strong> Ignore any that would not be known yet
          when a new row is scored.
        <//>
      `
    }
    ${
      hasData &&
      html`
        <${Quality} quality=${detector.quality} latestUpload=${uploads.data?.items[0]} />
        <${Columns} detector=${detector} />
      `
    }
    <${Uploads} detector=${detector} list=${uploads} />
  `;
}
