// Hears ptyctl's events, and knows when it no longer does. A browser has only six
// connections to a server, so one tab holds the stream and passes it on to the others.

/** @import {SessionEvent} from "./api.js" */
import { noAnswer, reason, stream } from "./api.js";

// The server writes a line every 2 s. These are in milliseconds.
const longestSilence = 8000;
const retryGap = 2000;

/** @typedef {{line: string} | {fault: string}} News */

/** Why the page is not live. Empty while it is. */
export let fault = "";

/**
 * @param {(event: SessionEvent) => void} hear
 * @param {() => void} reset is called when the fault changes, or events may have been missed
 */
export function follow(hear, reset) {
  const name = `events ${location.pathname}`;
  const tabs = new BroadcastChannel(name);
  const watch = () => setTimeout(take, longestSilence, { fault: noAnswer });
  let watchdog = watch();

  /** @param {News} news */
  function take(news) {
    clearTimeout(watchdog);
    const before = fault;
    fault = "fault" in news ? news.fault : "";
    if (!fault) watchdog = watch();
    const line = "line" in news ? news.line : "{}";
    if (fault !== before || line === "") reset(); // A blank line begins a stream.
    if (line !== "" && line !== "{}") hear(JSON.parse(line));
  }

  /** @param {News} news */
  function tell(news) {
    tabs.postMessage(news);
    take(news);
  }

  tabs.onmessage = ({ data }) => take(data);
  navigator.locks.request(name, async () => {
    for (;;) {
      await stream("events", { all: true }, (lines) => lines.forEach((line) => tell({ line }))).then(
        () => tell({ fault: "The daemon has ended." }),
        (error) => tell({ fault: reason(error) }),
      );
      await new Promise((resolve) => setTimeout(resolve, retryGap));
    }
  });
}
