import { api, pathOf } from "../../lib/api.js";
import { rowNoun } from "../../lib/detector.js";
import { count, counted, percent, score } from "../../lib/format.js";
import { html, useState } from "../../lib/preact.js";
import { ActionButton, Button } from "../../ui/button.js";
import { Stat } from "../../ui/figures.js";
import { Card } from "../../ui/layout.js";
import { Loaded } from "../../ui/states.js";
import { toast } from "../../ui/toasts.js";
import { RecallStat, useServing } from "../detector/overview.js";
import { pointAt } from "./curve.js";
import { Distribution } from "./distribution.js";
import { Rule } from "./rule.js";

const RAREST = 1e-6;

const oneIn = (rate) =>
  rate < RAREST ? "Almost none" : `1 in ${count(Number((1 / rate).toPrecision(2)))}`;

function Tuner({ detector, report, saved, save }) {
  const [threshold, setThreshold] = useState(saved);
  const { alertRate, falseAlarmRate, recall } = pointAt(report, threshold);
  const noun = rowNoun(detector);
  const actions = html`
    <${Button} look="quiet" disabled=${threshold === saved} onClick=${() => setThreshold(saved)}>
      Reset
    <//>
    <${ActionButton}
      look="primary"
      disabled=${threshold === saved}
      action=${() => save({ value: threshold })}
    >
      Apply threshold
    <//>
  `;
  return html`
    <${Card}
      title="Score distribution"
      actions=${actions}
      about="Drag the line. What scores to its right is flagged. Bars count ${noun}s, on a log scale."
    >
      <${Distribution} report=${report} threshold=${threshold} onChange=${setThreshold} />
      <div class="stats">
        <${Stat}
          title="Threshold"
          value=${score(threshold)}
          note=${threshold === saved ? "In force" : `Not applied; ${score(saved)} is in force`}
        />
        <${Stat}
          title="Alert rate"
          value=${percent(alertRate)}
          note="${count(alertRate * report.records)} of ${counted(report.records, noun)}"
        />
        <${RecallStat} recall=${recall} />
        <${Stat} title="False alarms" value=${oneIn(falseAlarmRate)} note="of usual ${noun}s" />
      </div>
    <//>
  `;
}

export function Threshold({ detector }) {
  const save = (rule) =>
    api
      .put(pathOf(detector, "/threshold"), rule)
      .then(({ value }) => toast(`The threshold is now ${score(value)}.`));
  // The keys drop what was dragged or typed once another threshold is in force.
  const view = ({ report, threshold: { rule, value } }) => html`
    <${Tuner} key=${value} detector=${detector} report=${report} saved=${value} save=${save} />
    <${Rule} key=${JSON.stringify(rule)} detector=${detector} rule=${rule} save=${save} />
  `;
  return html`<${Loaded} resource=${useServing(detector)} view=${view} />`;
}
