// The service's events, for as long as the page can be seen. Reconnects by itself.

const SILENCE = 2000; // ms; the web process speaks twice a second, even when the tick has stalled
const RETRY = 1000; // ms

/** Calls `onMessage` with each event, and `onLoss` with "lost", "full" or "paused" whenever there is no stream. */
export async function follow(onMessage, onLoss) {
  for (;;) {
    // A browser keeps only six connections to a server, so a hidden tab gives up its own.
    while (document.hidden) await new Promise((wake) => document.addEventListener("visibilitychange", wake, { once: true }));
    onLoss(await listen(onMessage));
    if (!document.hidden) await new Promise((wake) => setTimeout(wake, RETRY));
  }
}

// Not EventSource: it notices no pulled cable, and does not tell why it was refused.
async function listen(onMessage) {
  const connection = new AbortController();
  let timer = setTimeout(() => connection.abort(), SILENCE);
  try {
    const response = await fetch("events", { signal: connection.signal });
    if (!response.ok) return response.status === 503 ? "full" : "lost";
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    while (!document.hidden) {
      const { value, done } = await reader.read();
      if (done) break;
      clearTimeout(timer);
      timer = setTimeout(() => connection.abort(), SILENCE);
      const events = (unfinished + value).split("\n\n");
      unfinished = events.pop();
      for (const event of events) onMessage(JSON.parse(event.slice("data: ".length)));
    }
  } catch (error) {
    console.debug("the stream ended:", error);
  } finally {
    clearTimeout(timer);
    connection.abort();
  }
  return document.hidden ? "paused" : "lost";
}
