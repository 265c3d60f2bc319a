// Tells the page's parts when it is being printed, so that paper gets every row.

/** @type {((isPrinting: boolean) => void)[]} */
let listeners = [];
const media = matchMedia("print");
let isPrinting = media.matches;

/** @param {boolean} now */
function tell(now) {
  if (now === isPrinting) return;
  isPrinting = now;
  listeners.forEach((listener) => listener(now));
}

addEventListener("beforeprint", () => tell(true));
addEventListener("afterprint", () => tell(false));
media.addEventListener("change", () => tell(media.matches));

/** @param {(isPrinting: boolean) => void} listener Called at once too, if printing has begun. */
export function whenPrinting(listener) {
  listeners.push(listener);
  if (isPrinting) listener(true);
}

export function forgetPrintListeners() {
  listeners = [];
}
