import { featuresOf, kindOf, rowNoun } from "../lib/detector.js";
import { count, counted } from "../lib/format.js";
import { html, useState } from "../lib/preact.js";
import { useList } from "../lib/requests.js";
import { linkTo } from "../lib/router.js";
import { DropZone } from "../ui/drop-zone.js";
import { Badge } from "../ui/figures.js";
import { Icon } from "../ui/icon.js";
import { PageHeader } from "../ui/layout.js";
import { Loaded } from "../ui/states.js";
import { ShowMore } from "../ui/table.js";
import { NewDetector } from "./upload/new-detector.js";
import { previewOf } from "./upload/preview.js";

export const VersionBadge = ({ detector: { active_version } }) =>
  active_version
    ? html`<${Badge} tone="good">Version ${active_version}<//>`
    : html`<${Badge}>Not trained<//>`;

const Tile = ({ detector }) => html`
  <a class="card tile" href=${linkTo(detector)}>
    <div class="heading">
      <span class="emblem"><${Icon} name=${kindOf(detector).icon} /></span>
      <div class="grow">
        <h2>${detector.name}</h2>
        <small>
          ${kindOf(detector).title} · ${counted(featuresOf(detector).length, "column")}
        </small>
      </div>
    </div>
    <div class="row">
      <span class="grow muted">
        ${counted(detector.counts.records, rowNoun(detector))},
        ${count(detector.counts.anomalies + detector.counts.normal)} labeled
      </span>
      <${VersionBadge} detector=${detector} />
    </div>
  </a>
`;

const HowItWorks = () => html`
  <ol class="steps card">
    <li>
      <h3>Drop a file</h3>
      <p>Past payments, orders or sensor readings. No labels are needed.</p>
    </li>
    <li>
      <h3>Train</h3>
      <p>The detector learns what is usual, and picks out what is not.</p>
    </li>
    <li>
      <h3>Review</h3>
      <p>Say which of its finds are real anomalies, with one key each.</p>
    </li>
    <li>
      <h3>Retrain</h3>
      <p>Each round teaches it more about what you are looking for.</p>
    </li>
  </ol>
`;

export function Home() {
  const detectors = useList("/detectors");
  const [dropped, setDropped] = useState(null);
  const take = async (file) => setDropped({ file, preview: await previewOf(file) });
  const view = ({ items }) =>
    items.length
      ? html`
          <div class="tiles">
            ${items.map((each) => html`<${Tile} key=${each.name} detector=${each} />`)}
          </div>
          <${ShowMore} list=${detectors} />
        `
      : html`<${HowItWorks} />`;
  return html`
    <${PageHeader} title="Detectors" about="Each one learns what is usual in one kind of data." />
    ${
      dropped
        ? html`<${NewDetector} ...${dropped} onCancel=${() => setDropped(null)} />`
        : html`
            <${DropZone} look="large" title="Drop a file to create a detector" onFile=${take} />
            <${Loaded} resource=${detectors} view=${view} />
          `
    }
  `;
}
