import { api, pathOf, withQuery } from "../../lib/api.js";
import { html, useEffect, useState } from "../../lib/preact.js";
import { refresh, useResource } from "../../lib/requests.js";
import { linkTo } from "../../lib/router.js";
import { ActionButton, Button } from "../../ui/button.js";
import { Notice, Warnings } from "../../ui/states.js";

const isUnfinished = (job) => ["queued", "running"].includes(job?.status);

/** Follows the detector's latest job, whoever started it. */
export function useTraining(detector) {
  const latest = useResource(withQuery("/jobs", { detector: detector.name, limit: 1 }), {
    pollMs: (page) => (isUnfinished(page?.items[0]) ? 500 : 5_000),
  });
  const job = latest.data?.items[0];
  const running = isUnfinished(job);
  // Only the end of a job that the user saw under way is news to them.
  const [watchedId, watch] = useState(null);

  useEffect(() => {
    if (running) watch(job.id);
    else if (job && (job.id === watchedId || job.version > detector.active_version)) refresh();
  }, [job?.id, running]);

  return {
    job,
    running,
    hasNews: job && job.id === watchedId,
    dismiss: () => watch(null),
    start: async (options = {}) => watch((await api.post(pathOf(detector, "/jobs"), options)).id),
  };
}

export const TrainButton = ({ detector, training, look = "primary", disabled, children }) => html`
  <${ActionButton}
    look=${look}
    icon="play"
    action=${training.start}
    disabled=${disabled || training.running || !detector.counts.records}
  >
    ${children ?? (detector.active_version ? "Retrain" : "Train")}
  <//>
`;

const Progress = ({ job }) => html`
  <${Notice}
    tone=${job.reason ? "warn" : "info"}
    actions=${html`
      <${ActionButton} look="small" action=${() => api.post(`/jobs/${job.id}/cancel`)}>
        Cancel training
      <//>
    `}
  >
    <div class="row">
      <strong>${job.status === "queued" ? "Waiting to train" : "Training"}</strong>
      <progress class="grow" aria-label="Training progress" value=${job.progress} />
      <span>${Math.round(100 * job.progress)}%</span>
    </div>
    ${job.reason}
  <//>
`;

function outcomeOf({ status, version, activated, reason, error }) {
  if (status === "failed") return { tone: "bad", title: "Training failed.", detail: error };
  if (status === "cancelled") return { tone: "info", title: "Training was cancelled." };
  if (activated) return { tone: "good", title: `Version ${version} was trained and activated.` };
  return { tone: "warn", title: `Version ${version} was not activated.`, detail: reason };
}

export function JobBanner({ detector, training: { job, running, hasNews, dismiss }, reviewing }) {
  if (running) return html`<${Progress} job=${job} />`;
  if (!hasNews) return null;
  const { tone, title, detail } = outcomeOf(job);
  const next = (section, text) => html`
    <a class="button small primary" href=${linkTo(detector, section)} onClick=${dismiss}>
      ${text}
    </a>
  `;
  const actions = html`
    ${job.activated && !reviewing && next("review", "Review what it found")}
    ${tone === "warn" && next("versions", "Compare versions")}
    <${Button} look="quiet small" icon="close" label="Dismiss" onClick=${dismiss} />
  `;
  return html`
    <${Notice} tone=${tone} actions=${actions}>
      <strong>${title}</strong> ${detail} <${Warnings} warnings=${job.warnings} />
    <//>
  `;
}
