import { count } from "../lib/format.js";
import { html, useState } from "../lib/preact.js";
import { Button } from "./button.js";
import { Loaded } from "./states.js";

const ROWS_AT_ONCE = 15;

/** `columns` maps each heading to a function from a row to its cell. */
export function Table({ columns, rows, rowKey }) {
  const headings = Object.keys(columns);
  const classOf = (heading) => (heading === "Actions" ? "actions" : undefined);
  const cellsOf = (row) =>
    headings.map((heading) => html`<td class=${classOf(heading)}>${columns[heading](row)}</td>`);
  return html`
    <div class="table">
      <table>
        <thead>
          <tr>
            ${headings.map((heading) => html`<th class=${classOf(heading)}>${heading}</th>`)}
          </tr>
        </thead>
        <tbody>
          ${rows.map(
            (row) => html`
              <tr key=${row[rowKey]}>
                ${cellsOf(row)}
              </tr>
            `,
          )}
        </tbody>
      </table>
    </div>
  `;
}

export const ShowMore = ({ list }) =>
  list.showMore &&
  html`<${Button} look="quiet" busy=${list.outdated} onClick=${list.showMore}>Show more<//>`;

/** A list from the server, in all its states. */
export function ListTable({ list, empty, ...table }) {
  const view = ({ items }) =>
    items.length
      ? html`<${Table} rows=${items} ...${table} /> <${ShowMore} list=${list} />`
      : empty;
  return html`<${Loaded} resource=${list} view=${view} />`;
}

/** One row for each of a detector's columns. There may be thousands, so only a page is drawn. */
export function ColumnTable({ rows, rowKey, columns }) {
  const [{ search, first }, setView] = useState({ search: "", first: 0 });
  const found = rows.filter((row) => row[rowKey].toLowerCase().includes(search.toLowerCase()));
  const last = Math.min(first + ROWS_AT_ONCE, found.length);
  const turn = (pages) => () => setView({ search, first: first + pages * ROWS_AT_ONCE });
  return html`
    ${
      rows.length > ROWS_AT_ONCE &&
      html`
        <div class="row">
          <input
            type="search"
            aria-label="Find a column"
            placeholder="Find a column"
            value=${search}
            onInput=${(event) => setView({ search: event.target.value, first: 0 })}
          />
          <span class="grow" />
          <small>
            ${last ? `${count(first + 1)} to ${count(last)} of ${count(found.length)}` : "No match"}
          </small>
          <${Button} icon="left" label="Previous page" disabled=${!first} onClick=${turn(-1)} />
          <${Button}
            icon="right"
            label="Next page"
            disabled=${last === found.length}
            onClick=${turn(1)}
          />
        </div>
      `
    }
    <${Table} columns=${columns} rowKey=${rowKey} rows=${found.slice(first, last)} />
  `;
}
