import { sensorsOf } from "../../lib/detector.js";
import { count, instant, NOTHING, score } from "../../lib/format.js";
import { html, useState } from "../../lib/preact.js";
import { Button } from "../../ui/button.js";
import { Badge } from "../../ui/figures.js";
import { Loaded } from "../../ui/states.js";
import { Lanes, usePlot } from "../series/lanes.js";
import { around, inMilliseconds, RangeLink } from "../series/ranges.js";
import { Reasons } from "./reasons.js";

const CELLS_AT_FIRST = 20;

export const nameOf = (item) =>
  item.record_id ?? [item.series, instant(item.start)].filter(Boolean).join(" · ");

export const Resemblance = ({ resembles }) =>
  resembles === "new"
    ? html`<${Badge} tone="info">New kind<//>`
    : html`<${Badge} tone="warn">Like a labeled anomaly<//>`;

function Cells({ item: { record, reasons } }) {
  const [showAll, setShowAll] = useState(false);
  const cells = Object.entries(record);
  const isReason = (name) => reasons.some((reason) => reason.column === name);
  return html`
    <h4>The record</h4>
    <dl class="cells">
      ${cells.slice(0, showAll ? Infinity : CELLS_AT_FIRST).map(
        ([name, value]) => html`
          <div class=${isReason(name) ? "telling" : ""}>
            <dt title=${name}>${name}</dt>
            <dd>${String(value ?? "") || NOTHING}</dd>
          </div>
        `,
      )}
    </dl>
    ${
      !showAll &&
      cells.length > CELLS_AT_FIRST &&
      html`
        <${Button} look="quiet" onClick=${() => setShowAll(true)}>
          Show all ${count(cells.length)} columns
        <//>
      `
    }
  `;
}

function Surroundings({ detector, item, span }) {
  const drawable = sensorsOf(detector);
  const sensors = item.reasons.map((each) => each.column).filter((name) => drawable.includes(name));
  const plot = usePlot(detector, {
    series: item.series,
    sensors,
    range: around(item, span),
    frozen: true,
  });
  const view = (data) => html`
    <${Lanes} plot=${data} sensors=${sensors} selection=${inMilliseconds(item)} height=${76} />
  `;
  return html`<${Loaded} resource=${plot} view=${view} />`;
}

function Evidence({ detector, item, allSeries }) {
  if (!item.start) return html`<${Cells} item=${item} />`;
  const span = allSeries?.find((each) => each.series === item.series);
  return span && html`<${Surroundings} detector=${detector} item=${item} span=${span} />`;
}

export const Item = ({ detector, item, allSeries }) => html`
  <header class="heading" aria-live="polite">
    <div class="grow stack tight">
      <h2>
        ${
          item.start
            ? html` <${RangeLink} detector=${detector} range=${item} /> UTC`
            : `Record ${item.record_id}`
        }
      </h2>
      <div class="row">
        <${Resemblance} resembles=${item.resembles} />
        <${Badge}>${item.source === "live" ? "From live traffic" : "From uploaded data"}<//>
      </div>
    </div>
    <div class="score"><strong>${score(item.score)}</strong> <small>score</small></div>
  </header>
  <${Reasons} reasons=${item.reasons} />
  <${Evidence} detector=${detector} item=${item} allSeries=${allSeries} />
`;
