import { ARROWS } from "../device.js";
import { clamp } from "../format.js";

const STEPS = [1, 3, 8];
const MOST = 16;
const DRAG_PIXELS = 4;

/**
 * One zoom for all of `frames`. Offsets are shares of a frame, which the style sheet reads from `root`.
 * A plain wheel scrolls the page, unless `takesWheel`. Returns the same moves for a caller with keys of its own.
 */
export function linkZoom(root, frames, { onZoom = () => {}, takesWheel = false }) {
  let [scale, x, y] = [1, 0, 0];
  let pointer = null; // where it is over a frame

  function place(toScale, toX, toY) {
    [scale, x, y] = [toScale, clamp(toX, 1 - toScale, 0), clamp(toY, 1 - toScale, 0)];
    root.style.setProperty("--zoom", `translate(${100 * x}%, ${100 * y}%) scale(${scale})`);
    root.classList.toggle("zoomed", scale > 1);
    if (scale > 1) onZoom();
  }
  const zoomAbout = (to, [u, v]) => place(to, u - ((u - x) * to) / scale, v - ((v - y) * to) / scale);
  const nextStep = () => STEPS.find((step) => step > scale) ?? 1;
  const reset = () => scale > 1 && place(1, 0, 0);

  /** Whether the key was an arrow with something to move. */
  function pan(key) {
    if (!(key in ARROWS) || scale === 1) return false;
    place(scale, x - ARROWS[key][0] / 4, y - ARROWS[key][1] / 4);
    return true;
  }

  for (const frame of frames) {
    let press = null;
    const spot = ({ clientX, clientY }) => {
      const box = frame.getBoundingClientRect();
      return [(clientX - box.left) / box.width, (clientY - box.top) / box.height];
    };
    frame.onpointerdown = (event) => {
      if (event.button) return;
      press = { at: spot(event), x, y, isDrag: false };
      frame.setPointerCapture(event.pointerId);
    };
    frame.onpointermove = (event) => {
      pointer = spot(event);
      if (!press) return;
      const [across, down] = spot(event).map((share, axis) => share - press.at[axis]);
      press.isDrag ||= Math.hypot(across, down) * frame.clientWidth > DRAG_PIXELS;
      if (press.isDrag) place(scale, press.x + across, press.y + down);
    };
    frame.onpointerup = (event) => {
      if (press && !press.isDrag) zoomAbout(nextStep(), spot(event));
      press = null;
    };
    frame.onpointerleave = () => (pointer = null);
    frame.onpointercancel = () => (press = null);
    frame.onwheel = (event) => {
      if (!event.ctrlKey && !takesWheel) return; // a pinch on a touchpad comes as Ctrl
      event.preventDefault();
      zoomAbout(clamp(scale * Math.exp(-clamp(event.deltaY, -30, 30) / 100), 1, MOST), spot(event));
    };
    frame.onkeydown = (event) => {
      if (event.key === "Enter") zoomAbout(nextStep(), [0.5, 0.5]);
      else if (event.key === "Escape" && scale > 1) reset();
      else if (!pan(event.key)) return;
      event.preventDefault();
    };
  }
  return { step: () => zoomAbout(nextStep(), pointer ?? [0.5, 0.5]), pan, reset, isZoomed: () => scale > 1 };
}
