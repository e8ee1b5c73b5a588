import { html } from "../lib/preact.js";
import { route } from "../lib/router.js";
import { caller, signOut } from "../lib/session.js";
import { Button } from "../ui/button.js";
import { Icon } from "../ui/icon.js";

export const Brand = () =>
  html`<a class="brand" href="#/"><img src="/static/logo.svg" alt="" /> anomalyd</a>`;

export const NavLink = ({ icon, title, current, ...rest }) => html`
  <a aria-current=${current ? "page" : undefined} ...${rest}><${Icon} name=${icon} /> ${title}</a>
`;

/** The frame around every page. `links` are those of the open detector. */
export function Shell({ links, children }) {
  const me = caller.use();
  const [area = ""] = route.use().parts;
  const link = (path, icon, title) =>
    html`<${NavLink} href="#/${path}" icon=${icon} title=${title} current=${area === path} />`;
  return html`
    <div class="shell">
      <aside>
        <${Brand} />
        <nav aria-label="Main">
          ${link("", "grid", "Detectors")} ${links}
          <h4>Service</h4>
          ${me?.role === "admin" && [link("keys", "key", "Keys"), link("webhooks", "send", "Webhooks")]}
          <${NavLink} href="/docs" target="_blank" icon="book" title="API reference" />
        </nav>
        <div class="account">
          <div class="grow"><strong>${me?.name}</strong> <small>${me?.role} key</small></div>
          <${Button} look="quiet" icon="exit" label="Sign out" onClick=${signOut} />
        </div>
      </aside>
      <main class="stack" tabindex="-1">${children}</main>
    </div>
  `;
}
