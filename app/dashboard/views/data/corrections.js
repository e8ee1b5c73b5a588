// The change of settings that gives a column another type or role.

import { kindOf } from "../../lib/detector.js";

export const TYPES = { number: "Number", category: "Category", boolean: "Yes or no", time: "Time" };
const SOLE_ROLES = ["id", "timestamp", "series", "label"];

export const rolesFor = (detector) => ({
  feature: "Learn from it",
  ignored: "Ignore",
  ...kindOf(detector).keyRoles,
  label: "Label",
});

// Settings name a column as the user typed it, and the server matches that loosely.
const loosely = (name) => name.trim().replace(/\s+/g, " ").toLowerCase();
const without = (names, column) => names.filter((name) => loosely(name) !== loosely(column.name));

function withType(detector, column, type) {
  const others = without(Object.keys(detector.column_types), column);
  const types = others.map((name) => [name, detector.column_types[name]]);
  return { column_types: Object.fromEntries([...types, [column.name, type]]) };
}

function withRole(detector, column, role) {
  const change = { ignore_columns: without(detector.ignore_columns, column) };
  if (SOLE_ROLES.includes(column.role)) change[`${column.role}_column`] = null;
  if (role === "ignored") change.ignore_columns.push(column.name);
  if (role === "feature") {
    // Naming its type overrules whatever made the server leave the column out.
    Object.assign(
      change,
      withType(detector, column, column.type in TYPES ? column.type : "category"),
    );
  }
  if (SOLE_ROLES.includes(role)) {
    change[`${role}_column`] = column.name;
    // The column that had the role must not become a feature: an old label would give answers away.
    const former = detector.schema.find((each) => each.role === role);
    if (former) change.ignore_columns.push(former.name);
  }
  return change;
}

const withOptional = (detector, column, optional) => ({
  optional_columns: [
    ...without(detector.optional_columns, column),
    ...(optional ? [column.name] : []),
  ],
});

export const CORRECTIONS = { type: withType, role: withRole, optional: withOptional };
