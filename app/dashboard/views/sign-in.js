import { html } from "../lib/preact.js";
import { signIn, wasRevoked } from "../lib/session.js";
import { Checkbox, Field, Form } from "../ui/form.js";
import { Card } from "../ui/layout.js";
import { Notice } from "../ui/states.js";
import { Brand } from "./shell.js";

export const SignIn = () => html`
  <main class="sign-in stack">
    <${Brand} />
    <${Card} title="Sign in" about="Use an analyst or admin key.">
      ${wasRevoked() && html`<${Notice} tone="warn">Your key is no longer valid.<//>`}
      <${Form}
        focused
        verb="Sign in"
        submit=${({ key, remember }) => signIn(key ?? "", { remember })}
      >
        <${Field}
          label="API key"
          name="key"
          type="password"
          required
          autocomplete="current-password"
        />
        <${Checkbox} name="remember" label="Stay signed in on this device" />
      <//>
    <//>
    <small>
      First time here? The admin key is in <code>admin.key</code> in the server's data folder,
      unless <code>ANOMALYD_ADMIN_KEY</code> sets it.
    </small>
  </main>
`;
