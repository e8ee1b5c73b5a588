import { html as htm } from "../vendor/htm/standalone.module.js";

export {
  render,
  useEffect,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "../vendor/htm/standalone.module.js";

const unwrapped = new WeakMap();

/** htm drops a line break next to a tag or a value. Here it is a space, as it is in HTML. */
export function html(strings, ...values) {
  if (!unwrapped.has(strings)) {
    const parts = strings.map((part) => part.replace(/\s*\n\s*/g, " "));
    parts[0] = parts[0].trimStart();
    parts.push(parts.pop().trimEnd());
    unwrapped.set(strings, parts);
  }
  return htm(unwrapped.get(strings), ...values);
}
