import { html } from "../../lib/preact.js";
import { ActionButton, Button } from "../../ui/button.js";
import { Notice } from "../../ui/states.js";
import { toast } from "../../ui/toasts.js";

/** Shows what the server tells only once. */
export function Secret({ title, secret, onDone }) {
  const copy = () => navigator.clipboard.writeText(secret).then(() => toast("Copied."));
  // Browsers offer the clipboard only over HTTPS and on localhost; elsewhere a click selects it.
  const actions = html`
    ${navigator.clipboard && html`<${ActionButton} look="small" action=${copy}>Copy<//>`}
    <${Button} look="quiet small" onClick=${onDone}>Done<//>
  `;
  return html`
    <${Notice} tone="good" actions=${actions}>
      <strong>${title}</strong> Copy it now: it is not shown again.
      <code class="secret">${secret}</code>
    <//>
  `;
}
