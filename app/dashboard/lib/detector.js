export const KIND_NAMES = { tabular: "Table", timeseries: "Time series" };

export const isSeries = (detector) => detector.kind === "timeseries";

export const rowNoun = (detector) => (isSeries(detector) ? "point" : "record");

export const featuresOf = ({ schema }) => schema.filter((column) => column.role === "feature");

/** The columns that a chart can show. */
export const sensorsOf = (detector) =>
  featuresOf(detector)
    .filter((column) => ["number", "boolean"].includes(column.type))
    .map((column) => column.name);
