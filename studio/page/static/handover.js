// Going on in another tab, with something chosen there.

import { remember } from "./place.js";

const wishes = new Map(); // by panel, until its tab has loaded

export function handOver(tab, wish) {
  if (wish) wishes.set(`${tab}-panel`, wish);
  document.querySelector(`[role=tab][aria-controls=${tab}-panel]`).click();
  scrollTo(0, 0);
}

export function reviewDataset(name) {
  remember("dataset", name);
  handOver("review");
}

export function onHandover(panel, listener) {
  const take = () => {
    const wish = wishes.get(panel.id);
    if (wishes.delete(panel.id)) listener(wish);
  };
  panel.addEventListener("shown", take);
  take();
}
