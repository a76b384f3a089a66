// This page's own corner of the server, which is cleared when the page closes.

import { address, mistake, request, send } from "./server.js";

const STAY_MILLISECONDS = 60_000;

let current = null;
let beginning = null;

function begin() {
  beginning ??= request("visits", { method: "POST" })
    .then((visit) => (current = visit))
    .finally(() => (beginning = null));
  return beginning;
}

/** Makes sure of a live visit. Resolves to false if an earlier one has expired, and its files with it. */
export async function ensureVisit() {
  const earlier = current;
  try {
    if (earlier) await request(inVisit("stay"), { method: "POST" });
    else await begin();
    return true;
  } catch (failure) {
    if (failure.kind !== "expired") throw failure;
    if (current === earlier) await begin();
    return false;
  }
}

export const inVisit = (path) => `visits/${current.token}/${path}`;
export const mediaPath = (media, part) => inVisit(`media/${media.id}/${part}`);
export const mediaAddress = (media, part) => address(mediaPath(media, part));

export async function upload(file, watch) {
  if (file.size > current.largestUpload) {
    throw mistake(`Cannot read ${file.name}: it is over the limit of ${current.largestUpload / 1e9} GB.`);
  }
  return send(inVisit(`media?${new URLSearchParams({ name: file.name })}`), file, watch);
}

// If this or a call to stay is lost, the next action reports why.
const tell = (path, method) => request(inVisit(path), { method }).catch(() => {});

export const discard = (media) => tell(`media/${media.id}`, "DELETE");

setInterval(() => current && tell("stay", "POST"), STAY_MILLISECONDS);
addEventListener("pagehide", () => current && navigator.sendBeacon(address(inVisit("leave"))));
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
