import { element } from "../dom.js";
import { fault, job } from "../server.js";
import { mediaAddress, mediaPath } from "../visit.js";

const unshowable = (media) => fault(`Cannot show ${media.name} here.`);

/** A frame's time, clear of both neighbours whichever way the player rounds. */
export const middleOf = ({ times, duration }, index) => (times[index] + (times[index + 1] ?? duration)) / 2;

/** One photo or clip. A clip shows frames from the server until a playable copy has been made. */
export class Layer {
  video = null;
  prepared = 0; // the fraction of the playable copy that has been made
  #picture = element("img", { alt: "", draggable: false });
  #wanted = 0;
  #fetching = false;
  #preparing = null;
  #preparation = null;
  #isClosed = false;

  constructor(media) {
    this.media = media;
    this.element = element("div", { className: "layer" }, this.#picture);
  }

  async showFrame(index) {
    this.#wanted = index;
    if (this.video) this.video.currentTime = middleOf(this.media, index);
    else if (!this.#fetching) await this.#fetchFrames();
  }

  /** Resolves once `video` can play. */
  prepare() {
    this.#preparing ??= this.#loadVideo().catch((failure) => {
      this.#preparing = null;
      throw failure;
    });
    return this.#preparing;
  }

  /** A long clip's copy takes minutes, which an edit has better use for. */
  pause() {
    this.video?.pause();
    if (!this.media.quickToPlay) this.#preparation?.abort();
  }

  close() {
    this.#isClosed = true;
    this.#preparation?.abort();
    this.video?.removeAttribute("src");
    this.video?.load(); // frees the decoder and the connection
    this.element.remove();
  }

  // One request at a time, so that scrubbing skips the frames that it has already passed.
  async #fetchFrames() {
    this.#fetching = true;
    try {
      for (let shown = null; shown !== this.#wanted && !this.video; ) {
        shown = this.#wanted;
        this.#picture.src = mediaAddress(this.media, `frames/${shown}`);
        await this.#picture.decode();
      }
    } catch {
      if (!this.#isClosed) throw unshowable(this.media);
    } finally {
      this.#fetching = false;
    }
  }

  async #loadVideo() {
    const { signal } = (this.#preparation = new AbortController());
    const onProgress = ({ fraction }) => (this.prepared = fraction ?? 0);
    await job(mediaPath(this.media, "playback"), { signal, onProgress });
    this.prepared = 1;
    const video = element("video", { muted: true, playsInline: true, preload: "auto" });
    await new Promise((resolve, reject) => {
      video.onloadedmetadata = () => (video.currentTime = middleOf(this.media, this.#wanted));
      video.onseeked = resolve;
      video.onerror = () => reject(unshowable(this.media));
      video.src = mediaAddress(this.media, "playback");
    });
    this.video = video;
    this.#picture.replaceWith(video);
    this.showFrame(this.#wanted);
  }
}
