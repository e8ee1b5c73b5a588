import { api, pathOf, withQuery } from "../../lib/api.js";
import { counted } from "../../lib/format.js";
import { html, useState } from "../../lib/preact.js";
import { DropZone } from "../../ui/drop-zone.js";
import { Field } from "../../ui/form.js";
import { toast } from "../../ui/toasts.js";
import { KeyFields, LabelFields } from "./column-fields.js";
import { FileForm } from "./file-form.js";
import { previewOf } from "./preview.js";

const CONTENTS = { records: "Ordinary data", anomalies: "Known anomalies only" };

export function AddData({ detector }) {
  const [dropped, setDropped] = useState(null);
  const take = async (file) => setDropped({ file, preview: await previewOf(file) });
  if (!dropped) return html`<${DropZone} title="Drop a file to add data" onFile=${take} />`;

  const { file, preview } = dropped;
  const isFirst = !detector.counts.records;
  async function upload({ contents, label_column, zeros, ...keys }, reading) {
    if (isFirst) await api.patch(pathOf(detector), keys);
    const path = withQuery(pathOf(detector, `/${contents}`), { label_column, zeros, ...reading });
    toast(`Stored ${counted((await api.upload(path, file)).rows, "row")}.`);
    setDropped(null);
  }
  return html`
    <${FileForm} verb="Upload" submit=${upload} onCancel=${() => setDropped(null)}>
      <h3>${file.name}</h3>
      <div class="fields">
        <${Field} label="The file holds" name="contents" options=${CONTENTS} />
        ${
          isFirst &&
          html` <${KeyFields} kind=${detector.kind} preview=${preview} detector=${detector} /> `
        }
        <${LabelFields} preview=${preview} detector=${detector} />
      </div>
    <//>
  `;
}
