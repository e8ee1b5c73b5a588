import { html, render, useLayoutEffect } from "./lib/preact.js";
import { route } from "./lib/router.js";
import { caller, resumeSession } from "./lib/session.js";
import { Empty } from "./ui/states.js";
import { Toasts } from "./ui/toasts.js";
import { Keys } from "./views/admin/keys.js";
import { Webhooks } from "./views/admin/webhooks.js";
import { DetectorPage } from "./views/detector/page.js";
import { Home } from "./views/home.js";
import { Shell } from "./views/shell.js";
import { SignIn } from "./views/sign-in.js";

const ADMIN_PAGES = new Map([
  ["keys", Keys],
  ["webhooks", Webhooks],
]);

function Page({ role }) {
  const [area, name, section] = route.use().parts;
  useLayoutEffect(() => {
    document.title = [name ?? area, "anomalyd"].filter(Boolean).join(" · ");
    scrollTo(0, 0);
    document
      .querySelector("nav [aria-current]")
      ?.scrollIntoView({ block: "nearest", inline: "center" });
    // The next Tab then lands in the new page, not in the rest of the side bar.
    document.querySelector("main").focus({ preventScroll: true });
  }, [area, name, section]);

  if (area === "detectors" && name) {
    return html`<${DetectorPage} key=${name} name=${name} section=${section} />`;
  }
  if (!area) return html`<${Shell}><${Home} /><//>`;
  const AdminPage = role === "admin" && ADMIN_PAGES.get(area);
  return html`<${Shell}><${AdminPage || NoSuchPage} /><//>`;
}

const NoSuchPage = () => html`
  <${Empty} icon="search" title="There is no such page for this key">
    <a href="#/">Back to the detectors</a>
  <//>
`;

function App() {
  const me = caller.use();
  return html`${me ? html`<${Page} role=${me.role} />` : html`<${SignIn} />`} <${Toasts} />`;
}

// A file that misses a drop zone would otherwise replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());

await resumeSession();
render(html`<${App} />`, document.getElementById("app"));
