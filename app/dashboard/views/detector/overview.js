import { pathOf } from "../../lib/api.js";
import { rowNoun } from "../../lib/detector.js";
import { count, counted, percent, score } from "../../lib/format.js";
import { html } from "../../lib/preact.js";
import { useResource } from "../../lib/requests.js";
import { Stat } from "../../ui/figures.js";
import { Card } from "../../ui/layout.js";
import { Loaded } from "../../ui/states.js";
import { pointAt } from "../threshold/curve.js";
import { ScoreFile } from "../upload/score-file.js";
import { Guide } from "./guide.js";

/** The active version's report together with the threshold in force, as one resource. */
export function useServing(detector) {
  const version = useResource(pathOf(detector, `/versions/${detector.active_version}`));
  const threshold = useResource(pathOf(detector, "/threshold"));
  const data = version.data && threshold.data && { ...version.data, threshold: threshold.data };
  return { ...(version.error ? version : threshold), data };
}

export const RecallStat = ({ recall }) => html`
  <${Stat}
    title="Estimated recall"
    value=${percent(recall)}
    note=${recall == null ? "Needs more labeled anomalies" : "of anomalies like the labeled ones"}
  />
`;

function Trained({ detector, training }) {
  const { anomalies, normal } = detector.counts;
  const view = ({ version, created_at, report, threshold }) => html`
    <${Guide} detector=${detector} training=${training} report=${report} trainedAt=${created_at} />
    <${Card} title="Version ${version} is active" about=${report.summary}>
      <div class="stats">
        <${Stat}
          title="Threshold"
          value=${score(threshold.value)}
          note=${threshold.rule.auto ? "Chosen automatically" : "Set by a rule"}
        />
        <${Stat}
          title="Alert rate"
          value=${percent(pointAt(report, threshold.value).alertRate)}
          note="of ${counted(report.records, rowNoun(detector))}"
        />
        <${RecallStat} recall=${pointAt(report, threshold.value).recall} />
        <${Stat}
          title="Labels"
          value=${count(anomalies + normal)}
          note="${count(anomalies)} anomalous, ${count(normal)} normal"
        />
      </div>
    <//>
    <${ScoreFile} detector=${detector} />
  `;
  return html`<${Loaded} resource=${useServing(detector)} view=${view} />`;
}

export const Overview = (props) =>
  html`<${props.detector.active_version ? Trained : Guide} ...${props} />`;
