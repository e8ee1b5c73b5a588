import { html } from "../lib/preact.js";

const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const RING = circle(12, 12, 9);
const LENS = `${circle(11, 11, 7)}M16 16l5 5`;

// Strokes on a grid of 24 by 24.
const PATHS = {
  alert: "M12 4l9.5 16h-19zM12 10v4M12 17v.1",
  bell: "M4 17h16l-2-3v-4a6 6 0 0 0-12 0v4zM10 21h4",
  book: "M6 3h13v18H6zM10 8h5M10 12h5",
  check: "M5 12.500l4.5 4.500L19 7.5",
  clock: `${RING}M12 7v5l3 2`,
  close: "M6 6l12 12M18 6L6 18",
  compass: `${RING}M15.5 8.500l-2 5-5 2 2-5z`,
  download: "M12 4v11M7 11l5 5 5-5M4 20h16",
  drift: "M3 17l6-6 4 4 8-8M16 7h5v5",
  exit: "M10 4H5v16h5M10 12h11M17 8l4 4-4 4",
  grid: "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 14h6v6h-6z",
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1 3h6l1-3h5",
  info: `${RING}M12 11v5M12 8v.1`,
  key: `${circle(8, 16, 4)}M11 13l9-9M16 8l3 3`,
  layers: "M12 4l9 5-9 5-9-5zM3 14.500l9 5 9-5",
  left: "M14 6l-6 6 6 6",
  play: "M7 5l12 7-12 7z",
  pulse: "M3 13h4l3-8 4 14 3-6h4",
  right: "M10 6l6 6-6 6",
  search: LENS,
  send: "M21 3L3 10l7 4 4 7zM21 3L10 14",
  sliders: "M4 7h16M4 17h16M9 4v6M15 14v6",
  table: "M4 5h16v14H4zM4 10h16M10 5v14",
  tag: "M4 4h8l9 9-8 8-9-9zM8.5 8.500v.1",
  threshold: "M4 20V9M8 20V5M12 20v-8M20 20v-3M16 3v18",
  upload: "M12 16V5M7 9l5-5 5 5M4 20h16",
  zoomIn: `${LENS}M8 11h6M11 8v6`,
  zoomOut: `${LENS}M8 11h6`,
};

export const Icon = ({ name }) =>
  html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;
