// What Back and Reload bring back besides the address: the scroll, the focus, and how lists were opened and sorted.

/**
 * @param {string} key
 * @returns {any}
 */
export function recall(key) {
  return history.state?.[key];
}

/**
 * @param {string} key
 * @param {unknown} value
 */
export function remember(key, value) {
  history.replaceState({ ...history.state, [key]: value }, "");
}

/** @param {HTMLElement} main */
export function rememberPlaces(main) {
  history.scrollRestoration = "manual";
  let timer = 0;
  addEventListener("scroll", () => {
    const address = location.hash;
    clearTimeout(timer);
    timer = setTimeout(() => location.hash === address && remember("scroll", scrollY), 150);
  });
  addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a");
    if (!link) return;
    remember("scroll", scrollY);
    remember("link", Array.from(main.querySelectorAll("a")).indexOf(link));
  });
}

/**
 * @param {HTMLElement} main
 * @returns {boolean} Whether this page of the history had been seen before.
 */
export function returnToPlace(main) {
  if (recall("scroll") === undefined) return false;
  main.querySelectorAll("a")[recall("link")]?.focus({ preventScroll: true });
  scrollTo(0, recall("scroll"));
  return true;
}
