import { pathOf, withQuery } from "../../lib/api.js";
import { html, useState } from "../../lib/preact.js";
import { useResource } from "../../lib/requests.js";
import { Card } from "../../ui/layout.js";
import { Empty, Loaded } from "../../ui/states.js";
import { TrainButton } from "../detector/training.js";
import { useAllSeries } from "../series/ranges.js";
import { Round } from "./round.js";

const ROUND_SIZE = 20;

function Queue({ detector, training, cursor, onMore }) {
  const allSeries = useAllSeries(detector).data?.items;
  const path = withQuery(pathOf(detector, "/review"), { limit: ROUND_SIZE, cursor });
  const view = ({ items, next_cursor }) =>
    items.length
      ? html`
          <${Round}
            detector=${detector}
            training=${training}
            items=${items}
            allSeries=${allSeries}
            onMore=${next_cursor && onMore}
          />
        `
      : html`
          <${Card}>
            <${Empty}
              icon="inbox"
              title="Nothing is waiting for review"
              actions=${html`
                <${TrainButton} detector=${detector} training=${training}>Retrain to find more<//>
              `}
            >
              Flagged live traffic joins this queue as it arrives.
            <//>
          <//>
        `;
  // Labeled items leave the server's queue, but a round must hold still for undo to work.
  return html`<${Loaded} resource=${useResource(path, { frozen: true })} view=${view} />`;
}

function Rounds(props) {
  // Skipped items stay at the head of the queue, so the next round starts behind them.
  const [{ round, cursor }, setPlace] = useState({ round: 1, cursor: 0 });
  const onMore = (skipped) => setPlace({ round: round + 1, cursor: cursor + skipped });
  return html`<${Queue} key=${round} cursor=${cursor} onMore=${onMore} ...${props} />`;
}

/** Each version brings a queue of its own. */
export const Review = (props) =>
  html`<${Rounds} key=${props.detector.active_version} ...${props} />`;
