export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const number = (count) => count.toLocaleString("en");

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const percent = (share) => `${Math.round(100 * share)}%`;

export const withMinus = (text) => text.replace("-", "−");

export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

export const moment = (seconds) =>
  new Date(1000 * seconds).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export function weight(bytes) {
  const [unit, size] = bytes < 1e6 ? ["kB", 1e3] : bytes < 1e9 ? ["MB", 1e6] : ["GB", 1e9];
  return `${Number((bytes / size).toPrecision(3))} ${unit}`;
}

export function clock(seconds) {
  const tenths = Math.round(seconds * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

export function span(seconds) {
  const whole = Math.round(seconds);
  const both = (large, unit, small, smallUnit) => `${large} ${unit}${small ? ` ${small} ${smallUnit}` : ""}`;
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return both(Math.floor(whole / 60), "min", whole % 60, "s");
  return both(Math.floor(whole / 3600), "h", Math.floor((whole % 3600) / 60), "min");
}

export const preciseSpan = (seconds) => (seconds < 10 ? `${Math.max(seconds, 0.1).toFixed(1)} s` : span(seconds));
