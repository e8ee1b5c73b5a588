import { api } from "../../lib/api.js";
import { html, useState } from "../../lib/preact.js";
import { useList } from "../../lib/requests.js";
import { ConfirmButton } from "../../ui/button.js";
import { When } from "../../ui/figures.js";
import { Checkbox, Field, Form } from "../../ui/form.js";
import { Card, PageHeader } from "../../ui/layout.js";
import { Empty } from "../../ui/states.js";
import { ListTable } from "../../ui/table.js";
import { Secret } from "./secret.js";

const EVENTS = {
  "incident.opened": "Incident opened",
  "incident.closed": "Incident closed",
  "job.ended": "Training ended",
  "drift.found": "Drift found",
};

const COLUMNS = {
  URL: (hook) => html`<strong>${hook.url}</strong>`,
  Events: (hook) => hook.events.map((event) => EVENTS[event] ?? event).join(", "),
  "Last delivery": (hook) =>
    hook.last_attempt_at
      ? html`${hook.last_result} <small><${When} time=${hook.last_attempt_at} /></small>`
      : html`<span class="muted">None yet</span>`,
  Actions: (hook) => html`
    <${ConfirmButton}
      verb="Delete"
      question="Delete this webhook?"
      action=${() => api.delete(`/webhooks/${hook.id}`)}
      consequence="${hook.url} will get no more events."
    />
  `,
};

export function Webhooks() {
  const [created, setCreated] = useState(null);
  async function create({ url, ...ticked }, form) {
    const events = Object.keys(EVENTS).filter((event) => ticked[event]);
    if (!events.length) throw new Error("Choose at least one event.");
    setCreated(await api.post("/webhooks", { url, events }));
    form.reset();
  }
  const empty = html`
    <${Empty} icon="send" title="No webhooks yet">
      Add one to hear of incidents without watching this page.
    <//>
  `;
  return html`
    <${PageHeader}
      title="Webhooks"
      about="Events from every detector, signed by the Standard Webhooks scheme and retried on failure."
    />
    <${Card} title="New webhook">
      <${Form} verb="Add webhook" submit=${create}>
        <${Field} label="URL" name="url" type="url" required placeholder="https://" />
        <div class="row loose" role="group" aria-label="Events">
          ${Object.entries(EVENTS).map(
            ([event, label]) => html` <${Checkbox} name=${event} label=${label} initial /> `,
          )}
        </div>
      <//>
    <//>
    ${
      created &&
      html`
        <${Secret}
          title="The signing secret."
          secret=${created.secret}
          onDone=${() => setCreated(null)}
        />
      `
    }
    <${Card} title="Receivers">
      <${ListTable}
        list=${useList("/webhooks", { pollMs: () => 10_000 })}
        rowKey="id"
        columns=${COLUMNS}
        empty=${empty}
      />
    <//>
  `;
}
