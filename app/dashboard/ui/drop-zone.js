import { html, useState } from "../lib/preact.js";
import { Icon } from "./icon.js";

export function DropZone({ title, look = "", onFile }) {
  const [hovered, setHovered] = useState(false);
  function take([file]) {
    setHovered(false);
    if (file) onFile(file);
  }
  return html`
    <label
      class="drop-zone ${look} ${hovered ? "hovered" : ""}"
      onDragOver=${() => setHovered(true)}
      onDragLeave=${() => setHovered(false)}
      onDrop=${(event) => take(event.dataTransfer.files)}
    >
      <input type="file" class="unseen" onChange=${(event) => take(event.target.files)} />
      <span class="emblem"><${Icon} name="upload" /></span>
      <strong>${title}</strong>
      <small>or click to choose one. CSV, Excel, JSON, Parquet or Arrow, gzipped or not.</small>
    </label>
  `;
}
