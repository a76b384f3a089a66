import { element } from "../dom.js";
import { address, fault, request, requestBlob } from "../server.js";
import { middleOf } from "../viewer/layer.js";

// Where each part lies on a clip's sheet.
const PANELS = { source: [0, 0], target: [1, 0], difference: [0, 1], outline: [1, 1] };
const STILL = { times: [0], duration: 0 };
const PATIENCE_MILLISECONDS = 30_000;

export const mediaPath = (dataset, { id, digest }, part) =>
  `review/datasets/${dataset.id}/pairs/${id}/${part}?v=${digest}`;

/**
 * A pair's pictures, fetched and decoded before their turn. A clip shows its first frame until its sheet has come.
 * It is also the one layer of a `Player`, and fires "frame" when there is something new to draw.
 */
class Reel extends EventTarget {
  video = null;
  prepared = 0;
  media = null;
  #pictures = new Map(); // by part
  #loads = new Map();
  #closing = new AbortController();
  #wanted = 0;
  #path;

  constructor(dataset, card) {
    super();
    this.isClip = card.frames > 1;
    this.#path = (part) => mediaPath(dataset, card, part);
    if (!this.isClip) this.media = STILL;
  }

  has(parts) {
    return this.media !== null && (this.video !== null || parts.every((part) => this.#pictures.has(part)));
  }

  load(parts) {
    const signal = AbortSignal.any([this.#closing.signal, AbortSignal.timeout(PATIENCE_MILLISECONDS)]);
    const picture = async (part) => {
      this.#pictures.set(part, await createImageBitmap(await requestBlob(this.#path(`picture/${part}`), signal)));
    };
    const timing = async () => (this.media ??= await request(this.#path("timing"), { signal }));
    return Promise.all([this.#once("timing", timing), ...parts.map((part) => this.#once(part, picture))]);
  }

  /** The image that holds a part, and the rectangle that it takes there. */
  find(part) {
    const picture = this.#pictures.get(part);
    if (!this.video || (this.video.seeking && this.#wanted === 0 && picture)) {
      return [picture, 0, 0, picture.width, picture.height];
    }
    const [width, height] = [this.video.videoWidth / 2, this.video.videoHeight / 2];
    return [this.video, PANELS[part][0] * width, PANELS[part][1] * height, width, height];
  }

  prepare() {
    return this.#once("sheet", async () => {
      const video = element("video", { muted: true, loop: true, playsInline: true, preload: "auto" });
      const { signal } = this.#closing;
      signal.throwIfAborted();
      await new Promise((resolve, reject) => {
        video.onloadedmetadata = () => (video.currentTime = middleOf(this.media, this.#wanted));
        video.onseeked = resolve;
        video.onerror = () => reject(fault("This clip cannot be played."));
        video.src = address(this.#path("sheet"));
        signal.addEventListener("abort", () => {
          video.removeAttribute("src");
          video.load(); // frees the decoder and the connection
          reject(signal.reason);
        });
      });
      this.video = video;
      video.onseeked = () => this.dispatchEvent(new Event("frame"));
      video.onseeked();
    });
  }

  async showFrame(index) {
    if (this.video) this.video.currentTime = middleOf(this.media, index);
    this.#wanted = index;
  }

  pause() {
    this.video?.pause();
  }

  close() {
    this.#closing.abort();
    for (const picture of this.#pictures.values()) picture.close();
  }

  /** Work that failed is tried again by whoever asks next. */
  #once(name, work) {
    if (!this.#loads.has(name)) {
      this.#loads.set(name, work(name));
      this.#loads.get(name).catch(() => this.#loads.delete(name));
    }
    return this.#loads.get(name);
  }
}

/** The reels of the pairs that come next, and of those that an undo would bring back. */
export class Reels {
  #reels = new Map(); // by address, since a copy of a pair has its digest and may outlive it
  #turn = 0;

  of(dataset, card) {
    const key = mediaPath(dataset, card, "");
    if (!this.#reels.has(key)) this.#reels.set(key, new Reel(dataset, card));
    return this.#reels.get(key);
  }

  /** Loads `coming` in order, so that the nearest is never behind the rest, and closes all but those and `past`. */
  async keep(dataset, coming, past, parts) {
    const turn = ++this.#turn;
    const kept = new Set([...coming, ...past].map((card) => mediaPath(dataset, card, "")));
    for (const [key, reel] of this.#reels) {
      if (kept.has(key)) continue;
      reel.close();
      this.#reels.delete(key);
    }
    const reels = coming.map((card) => this.of(dataset, card));
    const clips = reels.filter(({ isClip }) => isClip);
    const steps = [...reels.map((reel) => () => reel.load(parts)), ...clips.map((reel) => () => reel.prepare())];
    // A failure is shown if and when its pair is.
    for (const step of steps) if (turn === this.#turn) await step().catch(() => {});
  }
}
