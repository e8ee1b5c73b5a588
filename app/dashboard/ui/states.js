import { html } from "../lib/preact.js";
import { Button } from "./button.js";
import { Icon } from "./icon.js";

const ICONS = { info: "info", good: "check", warn: "alert", bad: "alert" };

export const Notice = ({ tone = "info", actions, children }) => html`
  <div class="notice ${tone}" role=${tone === "bad" ? "alert" : "status"}>
    <${Icon} name=${ICONS[tone]} />
    <div class="grow">${children}</div>
    ${actions && html`<div class="row">${actions}</div>`}
  </div>
`;

export const Warnings = ({ warnings }) =>
  warnings.length > 0 &&
  html`
    <ul class="warnings">
      ${warnings.map(({ detail }) => html`<li>${detail}</li>`)}
    </ul>
  `;

export const Empty = ({ icon, title, actions, children }) => html`
  <div class="empty">
    <span class="emblem"><${Icon} name=${icon} /></span>
    <h3>${title}</h3>
    <p class="muted">${children}</p>
    ${actions && html`<div class="row">${actions}</div>`}
  </div>
`;

const Skeleton = () => html`
  <div class="skeleton" role="progressbar" aria-label="Loading"><i /><i /><i /></div>
`;

/** Shows `view(data)` once a resource has some; before that, that it is loading or why it failed. */
export function Loaded({ resource: { data, error, retry }, view }) {
  const again = html`<${Button} look="small" onClick=${retry}>Try again<//>`;
  return html`
    ${error && html`<${Notice} tone="bad" actions=${again}>${error.message}<//>`}
    ${data ? view(data) : !error && html`<${Skeleton} />`}
  `;
}
