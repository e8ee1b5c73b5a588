import { count, counted, score } from "../../lib/format.js";
import { html, useLayoutEffect } from "../../lib/preact.js";
import { Button } from "../../ui/button.js";
import { Badge, LabelBadge } from "../../ui/figures.js";
import { Card } from "../../ui/layout.js";
import { Empty, Notice } from "../../ui/states.js";
import { TrainButton } from "../detector/training.js";
import { Item, nameOf } from "./item.js";
import { useVerdicts } from "./verdicts.js";

function ShortcutButton({ shortcut, onClick, children, ...rest }) {
  useLayoutEffect(() => {
    function onKeyDown(event) {
      const plain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
      if (plain && event.key.toUpperCase() === shortcut) onClick();
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  });
  return html`
    <${Button} aria-keyshortcuts=${shortcut} onClick=${onClick} ...${rest}>
      ${children} <kbd aria-hidden="true">${shortcut}</kbd>
    <//>
  `;
}

function Summary({ detector, training, verdicts, saving, onMore }) {
  const tally = (label) => verdicts.filter((each) => each.label === label).length;
  const actions = html`
    <${TrainButton} detector=${detector} training=${training} disabled=${saving}>
      Retrain with these labels
    <//>
    ${
      onMore &&
      html` <${Button} disabled=${saving} onClick=${() => onMore(tally(null))}>Review more<//> `
    }
  `;
  return html`
    <${Empty} icon="check" title="Round complete" actions=${actions}>
      ${counted(tally("anomaly"), "anomaly", "anomalies")}, ${count(tally("normal"))} normal,
      ${count(tally(null))} skipped. Retraining uses them to find better candidates for the next
      round.
    <//>
  `;
}

function standing(item, verdict) {
  if (!verdict) return html`<small>${score(item.score)}</small>`;
  if (verdict.failed) return html`<${Badge} tone="warn">Not saved<//>`;
  return html`<${LabelBadge} label=${verdict.label} otherwise="Skipped" />`;
}

export function Round({ items, allSeries, ...props }) {
  const { verdicts, saving, error, decide, undo } = useVerdicts(props.detector, items);
  const current = items[verdicts.length];
  const verdictButton = (shortcut, label, text) => html`
    <${ShortcutButton}
      shortcut=${shortcut}
      look=${label ?? ""}
      disabled=${!current}
      onClick=${() => decide(label)}
    >
      ${text}
    <//>
  `;
  return html`
    ${error && html`<${Notice} tone="bad">A label was not saved. ${error.message}<//>`}
    <div class="review">
      <${Card}>
        <div class="row verdicts">
          ${verdictButton("A", "anomaly", "Anomaly")} ${verdictButton("N", "normal", "Normal")}
          ${verdictButton("S", null, "Skip")}
          <span class="grow" />
          <${ShortcutButton} shortcut="U" look="quiet" disabled=${!verdicts.length} onClick=${undo}>
            Undo
          <//>
        </div>
        ${
          current
            ? html`
                <${Item}
                  key=${verdicts.length}
                  detector=${props.detector}
                  item=${current}
                  allSeries=${allSeries}
                />
              `
            : html`<${Summary} verdicts=${verdicts} saving=${saving} ...${props} />`
        }
      <//>
      <${Card}
        title="This round"
        actions=${html`<small>${verdicts.length} of ${items.length}</small>`}
      >
        <progress aria-label="Reviewed" value=${verdicts.length / items.length} />
        <ol class="queue">
          ${items.map(
            (item, index) => html`
              <li aria-current=${item === current}>
                <span>${nameOf(item)}</span> ${standing(item, verdicts[index])}
              </li>
            `,
          )}
        </ol>
      <//>
    </div>
  `;
}
