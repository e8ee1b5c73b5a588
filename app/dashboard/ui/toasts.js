import { html } from "../lib/preact.js";
import { createStore } from "../lib/store.js";
import { Icon } from "./icon.js";

const shown = createStore([]);

const dismiss = (message) => shown.set(shown.get().filter((each) => each !== message));

function show(message, milliseconds) {
  shown.set([...shown.get().slice(-2), message]);
  setTimeout(() => dismiss(message), milliseconds);
}

export const toast = (text) => show({ text, icon: "check", tone: "good" }, 4_000);

export const toastError = (error) =>
  show({ text: error.message, icon: "alert", tone: "bad" }, 15_000);

export const Toasts = () => html`
  <div class="toasts" role="status">
    ${shown
      .use()
      .map(
        (message) => html`
          <div class="toast ${message.tone}" key=${message} onClick=${() => dismiss(message)}>
            <${Icon} name=${message.icon} /> <span>${message.text}</span>
          </div>
        `,
      )}
  </div>
`;
