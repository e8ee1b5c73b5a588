import { pathOf } from "../../lib/api.js";
import { html } from "../../lib/preact.js";
import { useResource } from "../../lib/requests.js";
import { linkTo } from "../../lib/router.js";
import { Card } from "../../ui/layout.js";
import { TrainButton } from "./training.js";

const STEPS = [
  {
    title: "Add data",
    about: "Upload past data, and check how its columns were read.",
    section: "data",
    verb: "Add data",
  },
  { title: "Train", about: "The first version learns what is usual. It needs no labels." },
  {
    title: "Review",
    about: "Judge its finds, until it knows five anomalies or more.",
    section: "review",
    verb: "Start reviewing",
  },
  { title: "Retrain", about: "Your new labels teach it what to look for." },
  {
    title: "Set the threshold",
    about: "Choose how many alerts you can handle.",
    section: "threshold",
    verb: "Open the threshold",
  },
];

function currentStep({ detector, report, trainedAt, job, newestLabel }) {
  if (!detector.counts.records) return "Add data";
  if (!detector.active_version) return "Train";
  const lastTrained = ["failed", "cancelled"].includes(job?.status) ? trainedAt : job?.created_at;
  if (Date.parse(newestLabel?.created_at) > Date.parse(lastTrained)) return "Retrain";
  // A version has a recall only once it has enough labels to be judged by.
  return report?.recall ? "Set the threshold" : "Review";
}

/** Where the detector stands on the way from a file to good alerts, and what to do next. */
export function Guide({ detector, training, ...active }) {
  const newestLabel = useResource(pathOf(detector, "/labels?limit=1")).data?.items[0];
  const title = currentStep({ detector, job: training.job, newestLabel, ...active });
  const current = STEPS.findIndex((step) => step.title === title);
  const action = ({ section, verb }) =>
    section
      ? html`<a class="button primary" href=${linkTo(detector, section)}>${verb}</a>`
      : html`<${TrainButton} detector=${detector} training=${training}>${title} now<//>`;
  return html`
    <${Card} title="What to do next">
      <ol class="steps">
        ${STEPS.map(
          (step, index) => html`
            <li
              class=${index < current ? "done" : ""}
              aria-current=${index === current ? "step" : undefined}
            >
              <h3>${step.title}</h3>
              <p>${step.about}</p>
              ${index === current && action(step)}
            </li>
          `,
        )}
      </ol>
    <//>
  `;
}
