import { html, useState } from "../../lib/preact.js";
import { Field, Form } from "../../ui/form.js";
import { Card } from "../../ui/layout.js";

const RULES = {
  auto: { name: "Automatic", hint: "Each version chooses its own threshold." },
  value: { name: "A fixed score", hint: "The same for every version.", label: "Score", scale: 1 },
  alert_rate: {
    name: "An alert budget",
    hint: "Flag this share of data like the uploads.",
    label: "Percent flagged",
    scale: 100,
  },
  false_alarm_rate: {
    name: "A false-alarm rate",
    hint: "Flag this share of usual data.",
    label: "Percent of usual data",
    scale: 100,
  },
  incidents_per_week: {
    name: "A number of incidents",
    hint: "For each series, on data like the history.",
    label: "Incidents a week",
    scale: 1,
    max: 1e6,
    only: "timeseries",
  },
};

export function Rule({ detector, rule, save }) {
  const offered = Object.entries(RULES).filter(([, { only }]) => !only || only === detector.kind);
  const names = Object.fromEntries(offered.map(([kind, { name }]) => [kind, name]));
  const [kind, setKind] = useState(Object.keys(rule)[0]);
  const { hint, label, scale, max = scale } = RULES[kind];
  const initial = kind in rule ? Number((rule[kind] * scale).toPrecision(6)) : null;
  const submit = ({ amount }) => save({ [kind]: scale ? amount / scale : true });
  return html`
    <${Card} title="Rule" about="It applies at once, and carries over to new versions.">
      <${Form} verb="Apply rule" submit=${submit}>
        <div class="fields two">
          <${Field}
            label="Set the threshold by"
            options=${names}
            value=${kind}
            hint=${hint}
            onChange=${(event) => setKind(event.target.value)}
          />
          ${
            scale &&
            html`
              <${Field}
                key=${kind}
                label=${label}
                name="amount"
                type="number"
                required
                min="0"
                max=${max}
                step="any"
                initial=${initial}
              />
            `
          }
        </div>
      <//>
    <//>
  `;
}
