import { api, withQuery } from "./api.js";
import { useEffect, useRef, useState } from "./preact.js";
import { createStore } from "./store.js";

const PAGE_SIZE = 25;
const revision = createStore(0);

/** One change can show in many places, so everything on screen is read again after it. */
export const refresh = () => revision.set(revision.get() + 1);

/**
 * Reads `path` if there is one, and again after each `refresh()` unless `frozen`. `pollMs` maps the
 * latest data to a pause before the next read. Earlier data stays until newer is here.
 */
export function useResource(path, { pollMs, frozen = false } = {}) {
  const [state, setState] = useState({});
  const [attempt, setAttempt] = useState(0);
  const current = revision.use();

  useEffect(() => {
    if (!path) return;
    const request = new AbortController();
    let timer;
    async function read() {
      const result = await api.get(path, request.signal).then(
        (data) => ({ data, error: null }),
        (error) => ({ error }),
      );
      if (request.signal.aborted) return;
      setState((earlier) => ({ ...earlier, ...result, path }));
      if (pollMs) timer = setTimeout(read, pollMs(result.data));
    }
    read();
    return () => {
      request.abort();
      clearTimeout(timer);
    };
  }, [path, attempt, frozen || current]);

  return { ...state, outdated: state.path !== path, retry: () => setAttempt(attempt + 1) };
}

/** The start of a list, with `showMore` while it goes on. */
export function useList(path, { query, ...options } = {}) {
  const [limit, setLimit] = useState(PAGE_SIZE);
  const list = useResource(withQuery(path, { ...query, limit }), options);
  return { ...list, showMore: list.data?.next_cursor && (() => setLimit(limit + 2 * PAGE_SIZE)) };
}

/** Runs a change, and tells whether it is under way or has failed. */
export function useAction(change, onError) {
  const [state, setState] = useState({ busy: false });
  async function run(...given) {
    if (state.busy) return;
    setState({ busy: true });
    try {
      await change(...given);
      setState({ busy: false });
      refresh();
    } catch (error) {
      setState({ busy: false, error });
      onError?.(error);
    }
  }
  return { ...state, run };
}

/** For changes made in quick succession: sends them one by one, so none overtakes another. */
export function useInOrder() {
  const last = useRef(Promise.resolve());
  const [busy, setBusy] = useState(false);
  function enqueue(change) {
    const result = last.current.then(change);
    const settled = Promise.allSettled([result]).then(() => {
      if (last.current !== settled) return;
      setBusy(false);
      refresh();
    });
    last.current = settled;
    setBusy(true);
    return result;
  }
  return { enqueue, busy };
}
