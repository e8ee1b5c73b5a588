import { api, pathOf, withQuery } from "../../lib/api.js";
import { html, useState } from "../../lib/preact.js";
import { DropZone } from "../../ui/drop-zone.js";
import { Checkbox } from "../../ui/form.js";
import { Card } from "../../ui/layout.js";
import { FileForm } from "./file-form.js";
import { likelyName } from "./preview.js";

export function ScoreFile({ detector }) {
  const [file, setFile] = useState(null);
  async function score({ explain }, reading) {
    const path = withQuery(pathOf(detector, "/score"), { explain, ...reading });
    await api.download(path, `${likelyName(file)}-scores.csv`, { accept: "text/csv", file });
    setFile(null);
  }
  return html`
    <${Card} title="Score new data" about="Get a score and a verdict for each row, as CSV.">
      ${
        file
          ? html`
              <${FileForm}
                verb="Score and download"
                submit=${score}
                onCancel=${() => setFile(null)}
              >
                <h3>${file.name}</h3>
                <${Checkbox} name="explain" label="Add the reasons for each score (slower)" />
              <//>
            `
          : html`<${DropZone} title="Drop a file to score it" onFile=${setFile} />`
      }
    <//>
  `;
}
