import { html, useLayoutEffect, useRef, useState } from "../lib/preact.js";
import { useAction } from "../lib/requests.js";
import { Button } from "./button.js";
import { Notice } from "./states.js";

/** Enabled fields by name. Blank ones are null, and numbers and checkboxes have their own types. */
function valuesOf(form) {
  function read(field) {
    if (field.type === "checkbox") return field.checked;
    if (field.value.trim() === "") return null;
    return field.type === "number" ? field.valueAsNumber : field.value.trim();
  }
  const fields = [...form.elements].filter((field) => field.name && !field.disabled);
  return Object.fromEntries(fields.map((field) => [field.name, read(field)]));
}

/** Hands its values to `submit`. A refusal is shown in place, and what was typed stays. */
export function Form({ verb, submit, onError, onCancel, focused, children }) {
  const form = useRef();
  useLayoutEffect(() => {
    if (focused) form.current.elements[0].focus();
  }, []);
  const { run, busy, error } = useAction(submit, onError);
  function onSubmit(event) {
    event.preventDefault();
    run(valuesOf(event.target), event.target);
  }
  return html`
    <form class="stack" ref=${form} onSubmit=${onSubmit}>
      ${children} ${error && html`<${Notice} tone="bad">${error.message}<//>`}
      <div class="row">
        <${Button} type="submit" look="primary" busy=${busy}>${verb}<//>
        ${onCancel && html`<${Button} look="quiet" disabled=${busy} onClick=${onCancel}>Cancel<//>`}
      </div>
    </form>
  `;
}

let lastId = 0;
const useId = () => useState(() => `field-${++lastId}`)[0];

/** `options` maps values to their names. */
export const Select = ({ options, initial, ...rest }) => html`
  <select ...${rest}>
    ${Object.entries(options).map(
      ([value, name]) => html`
        <option key=${value} value=${value} defaultSelected=${value === initial}>${name}</option>
      `,
    )}
  </select>
`;

/** A labeled input, or a select if it has `options`. `suggestions` leave the user free to type. */
export function Field({ label, hint, initial, suggestions, ...rest }) {
  const id = useId();
  const shared = { id, "aria-describedby": `${id}-hint`, ...rest };
  const control = rest.options
    ? html`<${Select} initial=${initial} ...${shared} />`
    : html`
        <input autocomplete="off" defaultValue=${initial ?? ""} list="${id}-list" ...${shared} />
      `;
  return html`
    <div class="field">
      <label for=${id}>${label}</label>
      ${control}
      <small id="${id}-hint">${hint}</small>
      ${
        suggestions &&
        html`
          <datalist id="${id}-list">
            ${suggestions.map((each) => html`<option value=${each} />`)}
          </datalist>
        `
      }
    </div>
  `;
}

export const Checkbox = ({ label, initial, ...rest }) => html`
  <label class="checkbox">
    <input type="checkbox" defaultChecked=${initial} ...${rest} /> ${label}
  </label>
`;
