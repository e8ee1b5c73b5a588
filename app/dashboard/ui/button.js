import { html, useLayoutEffect, useRef, useState } from "../lib/preact.js";
import { useAction } from "../lib/requests.js";
import { Icon } from "./icon.js";
import { toastError } from "./toasts.js";

/** `look` is any of primary, danger, quiet and small. `label` names a button with no text. */
export const Button = ({ look = "", icon, label, busy, children, ...rest }) => html`
  <button
    type="button"
    class="button ${look}"
    aria-busy=${busy}
    aria-label=${label}
    title=${label}
    ...${rest}
  >
    ${busy ? html`<span class="spinner" />` : icon && html`<${Icon} name=${icon} />`} ${children}
  </button>
`;

export function ActionButton({ action, ...rest }) {
  const { run, busy } = useAction(action, toastError);
  return html`<${Button} busy=${busy} onClick=${() => run()} ...${rest} />`;
}

/** For what cannot be undone: asks first, and says what will be lost. */
export function ConfirmButton({ verb, question, consequence, action, look = "quiet small" }) {
  const [asking, setAsking] = useState(false);
  const close = () => setAsking(false);
  return html`
    <${Button} look=${look} onClick=${() => setAsking(true)}>${verb}<//>
    ${
      asking &&
      html`
        <${Dialog} title=${question} onClose=${close}>
          <p class="muted">${consequence}</p>
          <div class="row end">
            <${Button} onClick=${close}>Cancel<//>
            <${ActionButton} look="danger" action=${() => action().then(close)}>${verb}<//>
          </div>
        <//>
      `
    }
  `;
}

function Dialog({ title, onClose, children }) {
  const dialog = useRef();
  useLayoutEffect(() => dialog.current.showModal(), []);
  return html`
    <dialog ref=${dialog} aria-label=${title} onClose=${onClose}>
      <div class="stack">
        <h2>${title}</h2>
        ${children}
      </div>
    </dialog>
  `;
}
