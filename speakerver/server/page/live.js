// Verifying while someone speaks.

import * as api from "./api.js";
import { tap } from "./microphone.js";

const CLOSING_MS = 10_000;

// Calls `show` with each change of the result, and gives the stream's id once it has ended.
export async function listenLive(name, options, source, { stopped, signal, show }) {
  const query = { ...options, rate: source.context.sampleRate, encoding: "f32le" };
  const { id, url } = await api.openStream(name, { query, signal });
  // Behind a proxy, the page knows the service's address better than the service does.
  const address = new URL(`v1/live/${url.split("/").pop()}`, location.href);
  const socket = new WebSocket(address.href.replace(/^http/, "ws"));
  const send = (message) => socket.readyState === WebSocket.OPEN && socket.send(message);
  const ended = new Promise((resolve, fail) => {
    const lost = () => fail(new Error("The connection to the server was lost"));
    socket.onclose = lost;
    socket.onmessage = ({ data }) => {
      const result = JSON.parse(data);
      if (result.finished) resolve(id);
      else if (!signal.aborted) show(result);
    };
    stopped.then(() => {
      send(JSON.stringify({ event: "stop" }));
      setTimeout(lost, CLOSING_MS);
    });
  });
  signal.addEventListener("abort", () => socket.close());
  await tap(source, send);
  return ended;
}
