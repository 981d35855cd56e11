// Runs jobs in a worker, one at a time.

export type Reply = { answer: string } | { error: string };

interface Waiting {
  job: string;
  replaceable: boolean;
  resolve: (answer?: string) => void;
  reject: (error: Error) => void;
}

/** The first is running. */
const queue: Waiting[] = [];
let worker: Worker | undefined;

function finish(reply: Reply): void {
  const done = queue.shift();
  if ("answer" in reply) {
    done?.resolve(reply.answer);
  } else {
    // A module that has trapped cannot be trusted, so the next job gets a new one.
    worker?.terminate();
    worker = undefined;
    done?.reject(new Error(reply.error));
  }
  start();
}

function start(): void {
  if (!queue[0]) return;
  if (!worker) {
    worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    worker.onmessage = (event: MessageEvent<Reply>) => finish(event.data);
    worker.onerror = () => finish({ error: "the worker could not be started" });
  }
  worker.postMessage(queue[0].job);
}

/** A `replaceable` job that has not started gives way to the next such job, so typing builds no backlog. */
export function runInWorker(job: string, replaceable: boolean): Promise<string | undefined> {
  return new Promise((resolve, reject) => {
    const stale = queue.findIndex((waiting, index) => index > 0 && waiting.replaceable);
    if (replaceable && stale > 0) queue.splice(stale, 1)[0]?.resolve();
    if (queue.push({ job, replaceable, resolve, reject }) === 1) start();
  });
}
