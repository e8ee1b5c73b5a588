import { api } from "../../lib/api.js";
import { html, useState } from "../../lib/preact.js";
import { useList } from "../../lib/requests.js";
import { ConfirmButton } from "../../ui/button.js";
import { Badge, When } from "../../ui/figures.js";
import { Field, Form } from "../../ui/form.js";
import { Card, PageHeader } from "../../ui/layout.js";
import { Empty } from "../../ui/states.js";
import { ListTable } from "../../ui/table.js";
import { Secret } from "./secret.js";

const ROLES = {
  score: "Score: scores and streams through the API",
  analyst: "Analyst: also uploads, labels and trains",
  admin: "Admin: also manages keys, webhooks and deletion",
};

const COLUMNS = {
  Name: (key) => html`<strong>${key.name}</strong>`,
  Role: (key) => html`<${Badge}>${key.role}<//>`,
  Created: (key) => html`<${When} time=${key.created_at} />`,
  Actions: (key) => html`
    <${ConfirmButton}
      verb="Revoke"
      question="Revoke ${key.name}?"
      action=${() => api.delete(`/keys/${key.id}`)}
      consequence="Whoever uses this key loses access within seconds."
    />
  `,
};

export function Keys() {
  const [created, setCreated] = useState(null);
  async function create(values, form) {
    setCreated(await api.post("/keys", values));
    form.reset();
  }
  const empty = html`
    <${Empty} icon="key" title="No keys yet"> Only the server's own admin key can get in. <//>
  `;
  return html`
    <${PageHeader}
      title="Keys"
      about="Give each person and service their own, so the audit trail can tell them apart."
    />
    <${Card} title="New key">
      <${Form} verb="Create key" submit=${create}>
        <div class="fields two">
          <${Field} label="Name" name="name" required placeholder="Who or what will use it" />
          <${Field} label="Role" name="role" options=${ROLES} />
        </div>
      <//>
    <//>
    ${
      created &&
      html`
        <${Secret}
          title="The key for ${created.name}."
          secret=${created.key}
          onDone=${() => setCreated(null)}
        />
      `
    }
    <${Card} title="Keys in use">
      <${ListTable} list=${useList("/keys")} rowKey="id" columns=${COLUMNS} empty=${empty} />
    <//>
  `;
}
