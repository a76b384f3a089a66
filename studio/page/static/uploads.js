// Many files at once, with their folders, for a background job. A batch is a list of { name, file }.

import { counted } from "./format.js";
import { address, mistake, request, send } from "./server.js";

const AT_ONCE = 4;

export const bytesOf = (batch) => batch.reduce((sum, { file }) => sum + file.size, 0);

const fromFiles = (files) => tidied([...files].map((file) => [file.webkitRelativePath || file.name, file]));

/** Call it during the event: a transfer is emptied afterwards. */
export async function fromTransfer(transfer) {
  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.some((entry) => entry.isDirectory)) return fromFiles(transfer.files);
  const found = [];
  for (const entry of entries) await walk(entry, found);
  return tidied(found);
}

async function walk(entry, found) {
  if (entry.isFile) return found.push([entry.fullPath.slice(1), await new Promise(entry.file.bind(entry))]);
  const reader = entry.createReader();
  const next = () => new Promise(reader.readEntries.bind(reader));
  for (let entries = await next(); entries.length; entries = await next()) {
    for (const child of entries) if (!child.name.startsWith(".")) await walk(child, found);
  }
}

/** Without hidden files or the one folder that holds them all, which gives the `label`, and with no name twice. */
function tidied(found) {
  const top = found[0]?.[0].split("/")[0];
  const isOneFolder = found.length > 0 && found.every(([path]) => path.startsWith(`${top}/`));
  const names = new Set();
  const batch = found
    .map(([path, file]) => ({ name: isOneFolder ? path.slice(top.length + 1) : path, file }))
    .filter(({ name }) => !/(^|\/)(\.|__MACOSX\/)/.test(name))
    .map(({ name, file }, index) => {
      const unique = names.has(name.toLowerCase()) ? `${index}/${name}` : name;
      names.add(unique.toLowerCase());
      return { name: unique, file };
    });
  const label = isOneFolder ? top : batch.length === 1 ? batch[0].name : counted(batch.length, "file");
  return Object.assign(batch, { label });
}

/** Sends the batch, then calls `use(id)`, which hands it to a job. What no job took is removed. */
export async function uploadBatch(batch, use, { signal, onProgress }) {
  const bytes = bytesOf(batch);
  const { id } = await request("uploads", { method: "POST", body: { files: batch.length, bytes }, signal });
  const failed = new AbortController();
  const stop = AbortSignal.any([signal, failed.signal]);
  const abandon = () => navigator.sendBeacon(address(`uploads/${id}/abandon`));
  const warn = (event) => event.preventDefault();
  const waiting = batch.values();
  let sent = 0;

  async function sendInTurn() {
    for (const { name, file } of waiting) {
      let share = 0;
      const advance = ({ fraction = 1 }) => {
        sent += (fraction - share) * file.size;
        share = fraction;
        onProgress({ stage: "Uploading", fraction: sent / (bytes || 1) });
      };
      await send(`uploads/${id}/files?${new URLSearchParams({ name })}`, file, { signal: stop, onProgress: advance });
    }
  }

  addEventListener("beforeunload", warn);
  addEventListener("pagehide", abandon);
  try {
    await Promise.all(Array.from({ length: AT_ONCE }, sendInTurn));
    return await use(id);
  } catch (failure) {
    failed.abort();
    abandon();
    throw failure;
  } finally {
    removeEventListener("beforeunload", warn);
    removeEventListener("pagehide", abandon);
  }
}

/** Calls `listener(batch)` with what is picked in a file input. */
export function onBatchPicked(input, listener) {
  input.onchange = () => {
    const batch = fromFiles(input.files);
    input.value = ""; // so that the same files can be picked again
    listener(batch);
  };
}

export function checkNotEmpty(batch) {
  if (!batch.length) throw mistake("There are no files in what you chose.");
}
