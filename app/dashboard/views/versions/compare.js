import { featuresOf } from "../../lib/detector.js";
import { count, listed, NOTHING, percent, score } from "../../lib/format.js";
import { html, useState } from "../../lib/preact.js";
import { Meter } from "../../ui/figures.js";
import { Card } from "../../ui/layout.js";
import { Table } from "../../ui/table.js";
import { recallWithin } from "../threshold/curve.js";

const BUDGETS = [0.01, 0.05];

export const Estimate = ({ estimate, format = score }) =>
  estimate
    ? html`
        <span class="estimate">
          <${Meter} from=${estimate.low} to=${estimate.high} mark=${estimate.value} />
          ${format(estimate.value)}
          <small>${format(estimate.low)} to ${format(estimate.high)}</small>
        </span>
      `
    : html`<span class="muted">Too few labels</span>`;

function columnsOnlyIn(version, other) {
  const described = (each) => featuresOf(each).map(({ name, type }) => `${name} (${type})`);
  const theirs = new Set(described(other));
  return listed(described(version).filter((column) => !theirs.has(column))) || NOTHING;
}

const MEASURES = [
  ["Rows", ({ report }) => count(report.records)],
  [
    "Labels",
    ({ report }) =>
      `${count(report.labeled_anomalies)} anomalous, ${count(report.labeled_normal)} normal`,
  ],
  ["AUC-PR", ({ report }) => html`<${Estimate} estimate=${report.auc_pr} />`],
  ["AUC-ROC", ({ report }) => html`<${Estimate} estimate=${report.auc_roc} />`],
  ...BUDGETS.map((budget) => [
    `Recall with ${percent(budget)} flagged`,
    ({ report }) => percent(recallWithin(report, budget)),
  ]),
  ["Own threshold", ({ report }) => score(report.threshold)],
  ["Columns only it uses", columnsOnlyIn],
];

export function Compare({ versions }) {
  const [chosen, choose] = useState([versions[1].version, versions[0].version]);
  const [left, right] = chosen.map(
    (number) => versions.find((each) => each.version === number) ?? versions[0],
  );
  const picker = (side, label) => html`
    <select
      aria-label=${label}
      value=${chosen[side]}
      onChange=${(event) => choose(chosen.with(side, Number(event.target.value)))}
    >
      ${versions.map(({ version }) => html`<option value=${version}>Version ${version}</option>`)}
    </select>
  `;
  const columns = {
    Measure: ([name]) => html`<span class="muted">${name}</span>`,
    [`Version ${left.version}`]: ([, read]) => read(left, right),
    [`Version ${right.version}`]: ([, read]) => read(right, left),
  };
  return html`
    <${Card}
      title="Compare"
      actions=${html`${picker(0, "Compare")} <small>with</small> ${picker(1, "Compare with")}`}
      about="Each is measured on the labels that it had, held out in turn. Bands are 90% intervals."
    >
      <${Table} columns=${columns} rows=${MEASURES} />
    <//>
  `;
}
