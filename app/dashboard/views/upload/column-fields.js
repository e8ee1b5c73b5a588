import { html } from "../../lib/preact.js";
import { Field } from "../../ui/form.js";
import { likelyColumn } from "./header.js";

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
const KEY_SETTINGS = { tabular: ["id_column"], timeseries: ["timestamp_column", "series_column"] };
const ZEROS = { unlabeled: "Not known", normal: "Confirmed normal" };

const ColumnField = ({ setting, header, detector }) => html`
  <${Field}
    name=${setting}
    placeholder="None"
    suggestions=${header.names}
    initial=${likelyColumn(header, setting) ?? detector?.[setting]}
    ...${FIELDS[setting]}
  />
`;

/** The columns that name a row. They must be right before the first upload can succeed. */
export const KeyFields = ({ kind, ...rest }) =>
  KEY_SETTINGS[kind].map(
    (setting) => html`<${ColumnField} key=${setting} setting=${setting} ...${rest} />`,
  );

export const LabelFields = ({ header }) => html`
  <${ColumnField} setting="label_column" header=${header} />
  <${Field}
    label="A label of 0 means"
    name="zeros"
    options=${ZEROS}
    hint="Also for false and no."
  />
`;
