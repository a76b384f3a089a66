// Talking to the server. Whatever goes wrong arrives as a Failure, with one line to show.

const ROOT = new URL("..", import.meta.url);

export class Failure extends Error {
  constructor({ kind, message }) {
    super(message);
    this.kind = kind;
    if (kind === "logged-out") dispatchEvent(new Event(kind));
  }
}

export const mistake = (message) => new Failure({ kind: "mistake", message });
export const refusal = (message) => new Failure({ kind: "refusal", message });
export const fault = (message) => new Failure({ kind: "fault", message });
export const cancelled = () => new Failure({ kind: "cancelled", message: "Cancelled." });
const unreachable = () => fault("The studio does not answer. Is it still running?");

export const address = (path) => new URL(path, ROOT).href;

async function exchange(path, { method = "GET", body, signal }, read) {
  try {
    const headers = body ? { "Content-Type": "application/json" } : {};
    const response = await fetch(address(path), { method, headers, body: body && JSON.stringify(body), signal });
    if (!response.ok) throw new Failure((await response.json()).failure);
    return await read(response);
  } catch (error) {
    if (signal?.aborted) throw cancelled();
    throw error instanceof Failure ? error : unreachable();
  }
}

export function request(path, options = {}) {
  return exchange(path, options, (response) => (response.status === 204 ? null : response.json()));
}

export const requestText = (path) => exchange(path, {}, (response) => response.text());

export const requestBlob = (path, signal) => exchange(path, { signal }, (response) => response.blob());

/** Runs a job to its result. Aborting `signal` hangs up, which stops the work. */
export function job(path, { body, signal, onProgress }) {
  return exchange(path, { method: "POST", body, signal }, async (response) => {
    for await (const line of lines(response)) {
      const { progress, failure, result } = JSON.parse(line);
      if (failure) throw new Failure(failure);
      if (result) return result;
      onProgress(progress);
    }
    throw unreachable();
  });
}

async function* lines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const whole = (rest + chunk.value).split("\n");
    rest = whole.pop();
    yield* whole;
  }
}

/** Unlike fetch, XMLHttpRequest reports how much has been sent. */
export function send(path, file, { signal, onProgress }) {
  return new Promise((resolve, reject) => {
    if (signal.aborted) throw cancelled();
    const transfer = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    transfer.open("POST", address(path));
    transfer.upload.onprogress = ({ loaded, total }) => {
      if (loaded < total) onProgress({ stage: `Uploading ${file.name}`, fraction: loaded / total });
      else onProgress({ stage: `Opening ${file.name}` });
    };
    transfer.onload = () => {
      if (transfer.status === 200) resolve(transfer.response);
      else reject(transfer.response?.failure ? new Failure(transfer.response.failure) : unreachable());
    };
    transfer.onerror = () => {
      const message = `Cannot upload ${file.name}. Check that it is a file, and that the studio is still running.`;
      reject(fault(message));
    };
    transfer.onabort = () => reject(cancelled());
    const abort = () => transfer.abort();
    signal.addEventListener("abort", abort);
    transfer.onloadend = () => signal.removeEventListener("abort", abort);
    transfer.send(file);
  });
}
