import { element, icon } from "../dom.js";
import { clamp } from "../format.js";

const STEPS = { ArrowLeft: -5, ArrowDown: -5, ArrowRight: 5, ArrowUp: 5, Home: -100, End: 100 };

/** The handle between before and after. It sets --wipe on `picture`, which clips the layers. */
export class Wipe {
  #percent = 50;
  #picture;

  constructor(picture) {
    this.#picture = picture;
    const properties = { className: "wipe", role: "slider", tabIndex: 0, ariaLabel: "Before and after" };
    const handle = (this.element = element("div", properties, element("span", {}, icon("wipe"))));
    handle.onpointerdown = ({ pointerId }) => handle.setPointerCapture(pointerId);
    handle.onpointermove = ({ pointerId, clientX }) => {
      const { left, width } = picture.getBoundingClientRect();
      if (handle.hasPointerCapture(pointerId)) this.moveTo((100 * (clientX - left)) / width);
    };
    handle.onkeydown = (event) => {
      if (!(event.key in STEPS)) return;
      event.preventDefault();
      this.moveTo(this.#percent + STEPS[event.key]);
    };
  }

  moveTo(percent) {
    this.#percent = clamp(percent, 0, 100);
    this.element.ariaValueNow = Math.round(this.#percent);
    this.#picture.style.setProperty("--wipe", `${this.#percent}%`);
  }
}
