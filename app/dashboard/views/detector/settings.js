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
  const cycles = html`
    <${Card}
      title="Cycles"
      about="Daily and weekly patterns follow this clock from the next training on."
    >
      <${Form} verb="Save time zone" submit=${save}>
        <${Field}
          label="Time zone"
          placeholder="That of the uploads"
          suggestions=${Intl.supportedValuesOf("timeZone")}
          ...${setting("cycle_timezone")}
        />
      <//>
    <//>
  `;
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
    ${detector.kind === "timeseries" && cycles}
    ${isAdmin && html`<${DeleteDetector} detector=${detector} />`}
  `;
}
