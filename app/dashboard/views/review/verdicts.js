import { api, pathOf, saveLabel } from "../../lib/api.js";
import { useRef, useState } from "../../lib/preact.js";
import { useInOrder } from "../../lib/requests.js";

/**
 * The verdicts given so far, in the order of `items`; a label of null is a skip. The next item
 * shows at once, while labels are saved behind it.
 */
export function useVerdicts(detector, items) {
  // Not state, so that a second key press counts the first even if nothing was drawn in between.
  const verdicts = useRef([]).current;
  const [{ error }, show] = useState({});
  const { enqueue, busy } = useInOrder();

  function save(verdict, request) {
    enqueue(request).catch((error) => {
      Object.assign(verdict, { label: null, failed: true });
      show({ error });
    });
  }

  function decide(label) {
    const [item, verdict] = [items[verdicts.length], { label }];
    if (!item) return;
    verdicts.push(verdict);
    if (label) save(verdict, async () => (verdict.saved = await saveLabel(detector, item, label)));
    show({});
  }

  function undo() {
    const verdict = verdicts.pop();
    const takeBack = async () =>
      verdict.saved && api.delete(pathOf(detector, `/labels/${verdict.saved.change_id}`));
    if (verdict?.label) save(verdict, takeBack);
    show({});
  }

  return { verdicts, saving: busy, error, decide, undo };
}
