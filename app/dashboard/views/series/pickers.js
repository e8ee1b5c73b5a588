import { count } from "../../lib/format.js";
import { html } from "../../lib/preact.js";
import { Icon } from "../../ui/icon.js";

const MOST_SENSORS = 8;

export const SeriesPicker = ({ allSeries, chosen, onChoose }) =>
  chosen !== null &&
  html`
    <select aria-label="Series" value=${chosen} onChange=${(event) => onChoose(event.target.value)}>
      ${allSeries.map(({ series }) => html`<option value=${series}>${series}</option>`)}
    </select>
  `;

/** A plant has hundreds of sensors and a screen has room for a few, so the user picks. */
export function SensorPicker({ available, chosen, onChoose }) {
  const others = available.filter((name) => !chosen.includes(name));
  const chip = (name) => html`
    <button
      class="chip"
      key=${name}
      aria-label="Hide ${name}"
      disabled=${chosen.length === 1}
      onClick=${() => onChoose(chosen.filter((each) => each !== name))}
    >
      <span>${name}</span> <${Icon} name="close" />
    </button>
  `;
  // With the most lanes drawn already, the oldest makes room.
  const add = (event) => onChoose([...chosen, event.target.value].slice(-MOST_SENSORS));
  return html`
    ${chosen.map(chip)}
    ${
      others.length > 0 &&
      html`
        <select aria-label="Add a sensor" value="" onChange=${add}>
          <option value="">Add a sensor (${count(others.length)} more)</option>
          ${others.map((name) => html`<option key=${name} value=${name}>${name}</option>`)}
        </select>
      `
    }
  `;
}
