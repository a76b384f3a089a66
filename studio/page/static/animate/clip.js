import { STILLNESS } from "../device.js";
import { setText } from "../dom.js";
import { Download, modelPath } from "../download.js";
import { preciseSpan } from "../format.js";
import { Viewer } from "../viewer/viewer.js";
import { mediaAddress } from "../visit.js";

/** The pane with the clip. Without one it offers the next step, which may be to download a generator. */
export class ClipPane {
  #parts;
  #viewer;
  #fetching;
  #clip = null;
  #missing = null;

  constructor(parts, { onFailure, onDownloaded }) {
    this.#parts = parts;
    this.#viewer = new Viewer({ onFailure });
    parts.vacancy.before(this.#viewer.element);
    this.#fetching = new Download(parts.vacancyMessages);
    parts.getMissing.onclick = () => this.#download(onDownloaded);
  }

  /** `maker` is the server's word on which generator would make a clip. */
  async show(clip, maker) {
    const { vacancy, clipFacts, download } = this.#parts;
    const isNew = clip !== this.#clip;
    this.#clip = clip;
    if (!clip) this.#viewer.clear();
    else if (isNew) await this.#viewer.show({ after: clip.media });
    if (clip !== this.#clip) return;
    this.#viewer.element.hidden = download.hidden = !clip;
    vacancy.hidden = Boolean(clip);
    this.#parts.clipPane.classList.toggle("lacking", !clip && !maker?.name);
    setText(clipFacts, clip ? facts(clip) : "");
    if (!clip) return maker && this.#offer(maker);
    Object.assign(download, { href: mediaAddress(clip.media, "download"), download: clip.media.downloadName });
    if (isNew && this.#parts.clipPane.offsetParent && !STILLNESS.matches) this.#viewer.player.play();
  }

  showMaking(mode) {
    const { vacancyTitle, vacancyText, makeClip } = this.#parts;
    setText(vacancyTitle, `Making the ${mode} clip`);
    setText(vacancyText, "");
    makeClip.hidden = true;
  }

  pause() {
    this.#viewer.player.pause();
  }

  #offer({ name, isQuick, missing, problem }) {
    const { vacancyTitle, vacancyText, makeClip, getMissing, missingName } = this.#parts;
    this.#missing = missing;
    makeClip.hidden = !name;
    getMissing.hidden = !missing || this.#fetching.isBusy;
    if (missing) {
      setText(vacancyTitle, `The clip needs ${missing.name}`);
      setText(vacancyText, lacking(missing));
      setText(missingName, `Download ${missing.name} (${missing.gigabytes} GB)`);
    } else if (problem) {
      setText(vacancyTitle, "No clip can be made of this");
      setText(vacancyText, problem);
    } else {
      setText(vacancyTitle, "Is the endpoint right?");
      setText(vacancyText, `Then ${name} makes a clip that ends there.${isQuick ? "" : " It takes a while."}`);
    }
  }

  async #download(onDownloaded) {
    const { name } = this.#missing;
    this.#parts.getMissing.hidden = true;
    await this.#fetching.run(`Downloading ${name}`, modelPath(name));
    onDownloaded();
  }
}

const facts = ({ recipe, generator, drawnAt, seconds }) =>
  `${recipe.mode} · ${generator}, ${drawnAt.join(" × ")} · ${preciseSpan(seconds)}`;

const lacking = ({ name, licence }) =>
  `The included generator draws only shapes on ripples. ${name} animates photos, and is meant for a GPU. ` +
  `Licence: ${licence}.`;
