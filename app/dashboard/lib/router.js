import { withQuery } from "./api.js";
import { createStore } from "./store.js";

function readAddress() {
  const [path, query] = location.hash.slice(1).split("?");
  return { parts: path.split("/").filter(Boolean), query: new URLSearchParams(query) };
}

/** The page lives in the address's fragment, so every view has a link and the server one route. */
export const route = createStore(readAddress());
addEventListener("hashchange", () => route.set(readAddress()));

export const linkTo = (detector, section = "overview", query) =>
  withQuery(`#/detectors/${detector.name}/${section}`, query);

export function navigate(link) {
  history.pushState(null, "", link);
  route.set(readAddress());
}
