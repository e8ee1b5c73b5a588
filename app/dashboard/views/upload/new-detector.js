import { api, pathOf, withQuery } from "../../lib/api.js";
import { KINDS } from "../../lib/detector.js";
import { counted } from "../../lib/format.js";
import { html, useState } from "../../lib/preact.js";
import { linkTo, navigate } from "../../lib/router.js";
import { useIsAdmin } from "../../lib/session.js";
import { Field } from "../../ui/form.js";
import { Card } from "../../ui/layout.js";
import { toast } from "../../ui/toasts.js";
import { KeyFields, LabelFields } from "./column-fields.js";
import { FileForm } from "./file-form.js";
import { likelyName } from "./preview.js";

const CONTENTS = Object.fromEntries(
  Object.entries(KINDS).map(([name, { holds }]) => [name, holds]),
);

export function NewDetector({ file, preview, onCancel }) {
  const isAdmin = useIsAdmin();
  const [kind, setKind] = useState(preview.kind);
  // Only admins can delete, so after an analyst's refused upload the empty detector is used again.
  const [leftOver, setLeftOver] = useState(null);

  async function create({ name, kind, label_column, zeros, ...keys }, reading) {
    const detector = await (leftOver?.name === name && leftOver.kind === kind
      ? api.patch(pathOf(leftOver), keys)
      : api.post("/detectors", { name, kind, ...keys }));
    const path = withQuery(pathOf(detector, "/records"), { label_column, zeros, ...reading });
    const { rows } = await api.upload(path, file).catch(async (error) => {
      if (isAdmin && error.status) await api.delete(pathOf(detector));
      else setLeftOver(detector);
      throw error;
    });
    toast(`Stored ${counted(rows, "row")}.`);
    navigate(linkTo(detector, "data"));
  }

  return html`
    <${Card}
      title="New detector"
      about="From ${file.name}. You can correct its columns in the next step."
    >
      <${FileForm} verb="Create detector" submit=${create} onCancel=${onCancel}>
        <div class="fields two">
          <${Field}
            label="Name"
            name="name"
            required
            initial=${likelyName(file)}
            pattern=${"[A-Za-z0-9][\\w.\\-]{0,99}"}
            hint="Letters, digits, dots, dashes and underscores."
          />
          <${Field}
            label="The file holds"
            name="kind"
            options=${CONTENTS}
            value=${kind}
            hint=${KINDS[kind].hint}
            onChange=${(event) => setKind(event.target.value)}
          />
        </div>
        <div class="fields">
          <${KeyFields} kind=${kind} preview=${preview} />
          <${LabelFields} preview=${preview} />
        </div>
      <//>
    <//>
  `;
}
