// A version's report tells its rates at evenly spaced thresholds. These read between them.

/** The rates at any threshold. Recall is null while there are too few labels to estimate it. */
export function pointAt({ thresholds: points }, threshold) {
  const place = threshold * (points.length - 1);
  const [below, above] = [points[Math.floor(place)], points[Math.ceil(place)]];
  const between = (rate) =>
    below[rate] == null ? null : below[rate] + (place % 1) * (above[rate] - below[rate]);
  return {
    alertRate: between("alert_rate"),
    falseAlarmRate: between("false_alarm_rate"),
    recall: between("recall"),
  };
}

/** The recall at the lowest threshold that keeps within a budget of alerts. */
export const recallWithin = ({ thresholds: points }, alertRate) =>
  points.find((point) => point.alert_rate <= alertRate)?.recall;

/** How many training rows score in each bin, as the fall of the alert rate across it. */
export function histogram({ thresholds: points, records }, stepsPerBin = 2) {
  const edges = points.filter((_, index) => index % stepsPerBin === 0);
  return edges.slice(1).map((upper, index) => ({
    score: (edges[index].threshold + upper.threshold) / 2,
    rows: Math.round(records * (edges[index].alert_rate - upper.alert_rate)),
  }));
}
