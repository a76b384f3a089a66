// How the page is being worked.

export const TOUCH = matchMedia("(pointer: coarse)");
export const STILLNESS = matchMedia("(prefers-reduced-motion: reduce)");

/** Where each arrow key leads, across and down. */
export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
