import { capitalised } from "../../lib/format.js";
import { html } from "../../lib/preact.js";
import { useList } from "../../lib/requests.js";
import { Badge, When } from "../../ui/figures.js";
import { Checkbox, Field, Form } from "../../ui/form.js";
import { Card } from "../../ui/layout.js";
import { Warnings } from "../../ui/states.js";
import { ListTable } from "../../ui/table.js";

const TONES = { running: "info", succeeded: "good", failed: "bad" };
const ACTIVATION = { auto: "Unless it is clearly worse", always: "Always", never: "Never" };

const COLUMNS = {
  Status: (job) => html`<${Badge} tone=${TONES[job.status]}>${capitalised(job.status)}<//>`,
  Outcome: (job) => html`
    ${job.version && `Version ${job.version}, ${job.activated ? "activated" : "not activated"}.`}
    ${job.error ?? job.reason}
    <${Warnings} warnings=${job.warnings.filter((each) => each.detail !== job.reason)} />
  `,
  By: (job) => job.author,
  When: (job) => html`<${When} time=${job.created_at} />`,
};

export const Jobs = ({ detector, training }) => html`
  <${Card} title="Training runs">
    <${ListTable}
      list=${useList("/jobs", { query: { detector: detector.name } })}
      rowKey="id"
      columns=${COLUMNS}
    />
    <details>
      <summary>Train with other options</summary>
      <${Form} verb="Start training" submit=${(options) => training.start(options)}>
        <div class="fields two">
          <${Field} label="Activate the new version" name="activate" options=${ACTIVATION} />
          <${Field}
            label="Seed"
            name="seed"
            type="number"
            min="0"
            required
            initial="0"
            hint="The same seed and data repeat a run."
          />
        </div>
        <${Checkbox}
          name="policy_only"
          label="Score with the reinforcement-learning policy alone"
        />
      <//>
    </details>
  <//>
`;
