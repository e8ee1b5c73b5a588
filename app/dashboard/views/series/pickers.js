import { html } from "../../lib/preact.js";

const MOST_SENSORS = 8;

export const SeriesPicker = ({ allSeries, chosen, onChoose }) => html`
  <select
    aria-label="Series"
    value=${chosen ?? ""}
    onChange=${(event) => onChoose(event.target.value)}
  >
    ${allSeries.map(
      ({ series }) => html` <option value=${series ?? ""}>${series ?? "(no name)"}</option> `,
    )}
  </select>
`;

/** A plant has hundreds of sensors and a screen has room for a few, so the user picks. */
export function SensorPicker({ available, chosen, onChoose }) {
  const others = available.filter((name) => !chosen.includes(name));
  // With the most lanes drawn already, the oldest makes room.
  const add = (event) => onChoose([...chosen, event.target.value].slice(-MOST_SENSORS));
  return html`
    <select aria-label="Add a sensor" value="" disabled=${!others.length} onChange=${add}>
      <option value="">${others.length ? "Add a sensor" : "All sensors are shown"}</option>
      ${others.map((name) => html`<option key=${name} value=${name}>${name}</option>`)}
    </select>
  `;
}
