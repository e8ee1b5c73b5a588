import { api, pathOf } from "../../lib/api.js";
import { featuresOf } from "../../lib/detector.js";
import { capitalised, count, counted } from "../../lib/format.js";
import { html, useEffect, useState } from "../../lib/preact.js";
import { useInOrder } from "../../lib/requests.js";
import { Select } from "../../ui/form.js";
import { Card } from "../../ui/layout.js";
import { ColumnTable } from "../../ui/table.js";
import { toast, toastError } from "../../ui/toasts.js";
import { CORRECTIONS, rolesFor, TYPES } from "./corrections.js";

function remarksOn({ name, note }, { gaps, constant_columns }) {
  const remarks = [
    note && capitalised(note),
    Object.hasOwn(gaps, name) && counted(gaps[name], "gap"),
    constant_columns.includes(name) && "Constant",
  ];
  return remarks.filter(Boolean).join(" · ");
}

/** The server reads stored cells again for a correction, so it shows here before it is confirmed. */
function useCorrections(detector) {
  const [schema, setSchema] = useState(detector.schema);
  const { enqueue, busy } = useInOrder();
  useEffect(() => {
    if (!busy) setSchema(detector.schema);
  }, [detector]);

  async function save(name, field, value) {
    // A correction replaces whole lists, so it must start from what the one before it left.
    const latest = await api.get(pathOf(detector));
    const column = latest.schema.find((each) => each.name === name);
    await api.patch(pathOf(detector), CORRECTIONS[field](latest, column, value));
    toast(`Saved ${name}. It counts from the next training.`);
  }

  const correct =
    ({ name }, field) =>
    ({ target }) => {
      const value = target.type === "checkbox" ? target.checked : target.value;
      setSchema(schema.map((each) => (each.name === name ? { ...each, [field]: value } : each)));
      enqueue(() => save(name, field, value)).catch(toastError);
    };
  return { schema, correct, busy };
}

export function Columns({ detector }) {
  const { schema, correct, busy } = useCorrections(detector);
  const columns = {
    Column: (column) => html`<strong>${column.name}</strong>`,
    Type: (column) => html`
      <${Select}
        aria-label="Type of ${column.name}"
        value=${column.type}
        options=${{ ...TYPES, [column.type]: TYPES[column.type] ?? capitalised(column.type) }}
        disabled=${!["feature", "ignored"].includes(column.role)}
        onChange=${correct(column, "type")}
      />
    `,
    Role: (column) => html`
      <${Select}
        aria-label="Role of ${column.name}"
        value=${column.role}
        options=${rolesFor(detector)}
        disabled=${column.role === "timestamp"}
        onChange=${correct(column, "role")}
      />
    `,
    "May be absent": (column) =>
      column.role === "feature" &&
      html`
        <input
          type="checkbox"
          aria-label="${column.name} may be absent"
          title="A request for scores may leave it out"
          checked=${column.optional}
          onChange=${correct(column, "optional")}
        />
      `,
    Remarks: (column) => html`<span class="muted">${remarksOn(column, detector.quality)}</span>`,
  };
  const learned = `${count(featuresOf({ schema }).length)} of ${count(schema.length)}`;
  return html`
    <${Card}
      title="Columns"
      about="It learns from ${learned}. A correction needs no new upload."
      actions=${busy && html`<span class="spinner" />`}
    >
      <${ColumnTable} rows=${schema} rowKey="name" columns=${columns} />
    <//>
  `;
}
