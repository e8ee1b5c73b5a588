import { pathOf } from "../../lib/api.js";
import { kindOf, rowNoun } from "../../lib/detector.js";
import { count, counted } from "../../lib/format.js";
import { html, useEffect } from "../../lib/preact.js";
import { useResource } from "../../lib/requests.js";
import { linkTo } from "../../lib/router.js";
import { Card, PageHeader } from "../../ui/layout.js";
import { Empty, Loaded } from "../../ui/states.js";
import { Data } from "../data/data.js";
import { VersionBadge } from "../home.js";
import { Review } from "../review/review.js";
import { Explorer } from "../series/explorer.js";
import { Incidents } from "../series/incidents.js";
import { NavLink, Shell } from "../shell.js";
import { Threshold } from "../threshold/threshold.js";
import { Versions } from "../versions/versions.js";
import { Audit } from "./audit.js";
import { Drift } from "./drift.js";
import { Labels } from "./labels.js";
import { Overview } from "./overview.js";
import { Settings } from "./settings.js";
import { JobBanner, TrainButton, useTraining } from "./training.js";

const SECTIONS = [
  { path: "overview", title: "Overview", icon: "compass", View: Overview },
  { path: "data", title: "Data", icon: "table", View: Data },
  { path: "review", title: "Review", icon: "inbox", View: Review, needsVersion: true },
  { path: "chart", title: "Chart", icon: "pulse", View: Explorer, optional: true },
  { path: "incidents", title: "Incidents", icon: "bell", View: Incidents, optional: true },
  { path: "labels", title: "Labels", icon: "tag", View: Labels },
  { path: "threshold", title: "Threshold", icon: "threshold", View: Threshold, needsVersion: true },
  { path: "versions", title: "Versions", icon: "layers", View: Versions },
  { path: "drift", title: "Drift", icon: "drift", View: Drift, needsVersion: true },
  { path: "audit", title: "Audit trail", icon: "clock", View: Audit },
  { path: "settings", title: "Settings", icon: "sliders", View: Settings },
];

const Untrained = () => html`
  <${Card}>
    <${Empty} icon="play" title="Train a first version">
      This page fills once a version is active. Training needs no labels.
    <//>
  <//>
`;

function Section({ detector, section }) {
  const training = useTraining(detector);
  // Whoever moves on to another section has seen how the job ended.
  useEffect(() => {
    if (!training.running) training.dismiss();
  }, [section]);
  const { records, anomalies } = detector.counts;
  const View = section.needsVersion && !detector.active_version ? Untrained : section.View;
  const about = [
    kindOf(detector).title,
    counted(records, rowNoun(detector)),
    `${count(anomalies)} labeled as anomalous`,
  ];
  return html`
    <${PageHeader} title=${detector.name} about=${about.join(" · ")}>
      <${VersionBadge} detector=${detector} />
      <${TrainButton} detector=${detector} training=${training} look="" />
    <//>
    <${JobBanner}
      detector=${detector}
      training=${training}
      reviewing=${section.path === "review"}
    />
    <${View} detector=${detector} training=${training} />
  `;
}

export function DetectorPage({ name, section: path }) {
  const resource = useResource(pathOf({ name }));
  const ofItsKind = resource.data ? kindOf(resource.data).sections : [];
  const offered = SECTIONS.filter((each) => !each.optional || ofItsKind.includes(each.path));
  const section = offered.find((each) => each.path === path) ?? SECTIONS[0];
  const links =
    resource.data &&
    html`
      <h4>${name}</h4>
      ${offered.map(
        (each) => html`
          <${NavLink}
            href=${linkTo({ name }, each.path)}
            icon=${each.icon}
            title=${each.title}
            current=${each === section}
          />
        `,
      )}
    `;
  const view = (detector) => html`<${Section} detector=${detector} section=${section} />`;
  return html`<${Shell} links=${links}><${Loaded} resource=${resource} view=${view} /><//>`;
}
