// Difference maps, drawn in the browser so that they need no files of their own and follow a playing clip.

const [STILL_SIDE, CLIP_SIDE] = [1024, 384];
const NOISE = 5; // levels of 255 that a preview's compression may account for
const STOPS = [
  [0, 0, 4],
  [87, 16, 110],
  [188, 55, 84],
  [249, 142, 9],
  [252, 255, 164],
];
export const RAMP = `linear-gradient(90deg, ${STOPS.map((stop) => `rgb(${stop})`)})`;

// By the square root, so that a faint change shows too.
const COLOURS = Array.from({ length: 256 }, (_, level) => {
  const at = Math.sqrt(Math.max(level - NOISE, 0) / (255 - NOISE)) * (STOPS.length - 1);
  const [from, to] = [STOPS[Math.floor(at)], STOPS[Math.ceil(at)]];
  return from.map((channel, index) => channel + (to[index] - channel) * (at % 1));
});

const sizeOf = (media) => [media.videoWidth ?? media.naturalWidth, media.videoHeight ?? media.naturalHeight];
const isReady = (media) => (media.complete ?? (media.readyState >= 2 && !media.seeking)) && sizeOf(media)[0] > 0;

/** The largest difference of any channel, with `result` stretched over `source` and both on white. */
export function drawDifference(canvas, source, result) {
  if (!isReady(source) || !isReady(result)) return;
  const size = sizeOf(source);
  const scale = Math.min(1, (source.videoWidth ? CLIP_SIDE : STILL_SIDE) / Math.max(...size));
  const [width, height] = size.map((side) => Math.max(1, Math.round(side * scale)));
  Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d", { willReadFrequently: true });
  const [before, after] = [source, result].map((media) => {
    context.fillStyle = "#fff";
    context.fillRect(0, 0, width, height);
    context.drawImage(media, 0, 0, width, height);
    return context.getImageData(0, 0, width, height);
  });
  const [a, b] = [before.data, after.data];
  for (let at = 0; at < a.length; at += 4) {
    const level = Math.max(Math.abs(a[at] - b[at]), Math.abs(a[at + 1] - b[at + 1]), Math.abs(a[at + 2] - b[at + 2]));
    const colour = COLOURS[level];
    b[at] = colour[0];
    b[at + 1] = colour[1];
    b[at + 2] = colour[2];
  }
  context.putImageData(after, 0, 0);
}
