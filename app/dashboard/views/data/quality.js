import { count, listed } from "../../lib/format.js";
import { html } from "../../lib/preact.js";
import { Stat } from "../../ui/figures.js";
import { Card } from "../../ui/layout.js";
import { Notice, Warnings } from "../../ui/states.js";

const ColumnsStat = ({ title, names, otherwise }) => html`
  <${Stat} title=${title} value=${count(names.length)} note=${listed(names, 3) || otherwise} />
`;

export function Quality({ quality, latestUpload }) {
  const mostGapsFirst = Object.keys(quality.gaps).sort((a, b) => quality.gaps[b] - quality.gaps[a]);
  return html`
    <${Card} title="Data quality">
      <div class="stats">
        <${ColumnsStat}
          title="Columns with gaps"
          names=${mostGapsFirst}
          otherwise="No value is missing"
        />
        <${ColumnsStat}
          title="Constant columns"
          names=${quality.constant_columns}
          otherwise="Every column varies"
        />
        <${ColumnsStat}
          title="Ignored columns"
          names=${quality.ignored_columns}
          otherwise="None is left out"
        />
        <${Stat}
          title="Duplicate rows"
          value=${count(quality.duplicate_rows)}
          note="Counted within each upload"
        />
      </div>
      ${
        latestUpload?.warnings.length > 0 &&
        html`
          <${Notice} tone="warn">
            <strong>About the latest upload</strong>
            <${Warnings} warnings=${latestUpload.warnings} />
          <//>
        `
      }
    <//>
  `;
}
