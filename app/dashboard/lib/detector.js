/** Whatever differs between the kinds of detector is chosen here. */
export const KINDS = {
  tabular: {
    title: "Table",
    icon: "table",
    row: "record",
    holds: "A table of records",
    hint: "Payments, claims, orders: each row is judged alone.",
    keyRoles: { id: "Record id" },
    sections: [],
  },
  timeseries: {
    title: "Time series",
    icon: "pulse",
    row: "point",
    holds: "Readings over time",
    hint: "Sensors, meters: each point is judged with those before it.",
    keyRoles: { timestamp: "Timestamp", series: "Series name" },
    sections: ["chart", "incidents"],
  },
};

export const kindOf = (detector) => KINDS[detector.kind];

export const rowNoun = (detector) => kindOf(detector).row;

export const featuresOf = ({ schema }) => schema.filter((column) => column.role === "feature");

/** The columns that a chart can show. */
export const sensorsOf = (detector) =>
  featuresOf(detector)
    .filter((column) => ["number", "boolean"].includes(column.type))
    .map((column) => column.name);
