import { html } from "../lib/preact.js";

export const PageHeader = ({ title, about, children }) => html`
  <header class="heading">
    <div class="grow">
      <h1>${title}</h1>
      <p class="muted">${about}</p>
    </div>
    <div class="row">${children}</div>
  </header>
`;

export const Card = ({ title, about, actions, children }) => html`
  <section class="card" aria-label=${title}>
    ${
      title &&
      html`
        <header class="heading">
          <div class="grow">
            <h2>${title}</h2>
            ${about && html`<p class="muted">${about}</p>`}
          </div>
          ${actions && html`<div class="row">${actions}</div>`}
        </header>
      `
    }
    ${children}
  </section>
`;
