import { KINDS } from "../../lib/detector.js";
import { html } from "../../lib/preact.js";
import { Field } from "../../ui/form.js";

const FIELDS = {
  id_column: { label: "Id column", hint: "Names each record. A repeated id replaces its record." },
  timestamp_column: {
    label: "Timestamp column",
    hint: "When each reading was taken.",
    required: true,
    placeholder: "",
  },
  series_column: { label: "Series column", hint: "If the file holds several machines or assets." },
  label_column: { label: "Label column", hint: "1, true, yes or anomaly marks a known anomaly." },
};
const ZEROS = { unlabeled: "Not known", normal: "Confirmed normal" };

const ColumnField = ({ setting, preview, ...rest }) => html`
  <${Field}
    name=${setting}
    placeholder="None"
    suggestions=${preview.columns}
    ...${FIELDS[setting]}
    ...${rest}
  />
`;

/** The columns that name a row. They must be right before the first upload can succeed. */
export const KeyFields = ({ kind, preview, detector }) =>
  Object.keys(KINDS[kind].keyRoles)
    .map((role) => `${role}_column`)
    .map(
      (setting) => html`
        <${ColumnField}
          key=${setting}
          setting=${setting}
          preview=${preview}
          initial=${preview.settings[setting] ?? detector?.[setting]}
        />
      `,
    );

export function LabelFields({ preview, detector }) {
  // A guess must not change the role of a column that the detector knows already.
  const guess = preview.settings.label_column;
  const isKnown = detector?.schema.some((column) => column.name === guess);
  return html`
    <${ColumnField}
      setting="label_column"
      preview=${preview}
      initial=${isKnown ? null : guess}
      placeholder=${detector?.label_column ?? "None"}
    />
    <${Field}
      label="A label of 0 means"
      name="zeros"
      options=${ZEROS}
      hint="Also for false and no."
    />
  `;
}
