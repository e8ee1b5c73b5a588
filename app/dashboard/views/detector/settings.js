import { api, pathOf } from "../../lib/api.js";
import { instant } from "../../lib/format.js";
import { html } from "../../lib/preact.js";
import { navigate } from "../../lib/router.js";
import { useIsAdmin } from "../../lib/session.js";
import { ConfirmButton } from "../../ui/button.js";
import { Checkbox, Field, Form } from "../../ui/form.js";
import { Card } from "../../ui/layout.js";
import { toast } from "../../ui/toasts.js";

const SCHEDULES = ["0 3 * * *", "0 3 * * 1", "0 3 1 * *"];

function DeleteDetector({ detector }) {
  const remove = () => api.delete(pathOf(detector)).then(() => navigate("#/"));
  const button = html`
    <${ConfirmButton}
      look="danger"
      verb="Delete detector"
      question="Delete ${detector.name}?"
      action=${remove}
      consequence="Its data, labels and versions go for good, and requests to score with it will fail."
    />
  `;
  return html`
    <${Card} title="Delete" about="Remove this detector and all that it holds." actions=${button} />
  `;
}

export function Settings({ detector }) {
  const isAdmin = useIsAdmin();
  const save = (values) => api.patch(pathOf(detector), values).then(() => toast("Settings saved."));
  const setting = (name) => ({ name, initial: detector[name] });
  const whole = (name) => ({ ...setting(name), type: "number", min: 1 });
  const retention = (name) => ({ ...whole(name), required: true, disabled: !isAdmin });
  const nextRun = detector.next_retrain_at && `Next run: ${instant(detector.next_retrain_at)} UTC.`;
  return html`
    <${Card}
      title="Automatic retraining"
      about="A new version that is clearly worse is kept, but not activated."
    >
      <${Form} verb="Save retraining" submit=${save}>
        <div class="fields two">
          <${Field}
            label="On a schedule"
            placeholder="Never"
            suggestions=${SCHEDULES}
            ...${setting("retrain_cron")}
            hint=${nextRun ?? "A cron schedule in UTC: 0 3 * * 1 is Mondays at 03:00."}
          />
          <${Field}
            label="After this many new labels"
            placeholder="Never"
            ...${whole("retrain_after_labels")}
          />
        </div>
      <//>
    <//>
    <${Card}
      title="Retention"
      about=${isAdmin ? "Labeled data is always kept." : "Only an admin can change how long things are kept."}
    >
      <${Form} verb="Save retention" submit=${save}>
        <div class="fields two">
          <${Field}
            label="Days to keep live traffic"
            hint="Flagged records and streamed points."
            ...${retention("traffic_days")}
          />
          <${Field}
            label="Versions to keep"
            hint="Besides the active one."
            ...${retention("keep_versions")}
          />
        </div>
        <${Checkbox} label="Keep flagged live records for review" ...${setting("keep_flagged")} />
      <//>
    <//>
    ${isAdmin && html`<${DeleteDetector} detector=${detector} />`}
  `;
}
