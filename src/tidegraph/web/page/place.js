// The user's place, which is the focus and the scroll position, kept while what is around it is drawn again.

const nameOf = (control) => control.getAttribute("aria-label") ?? control.labels?.[0]?.firstChild.textContent ?? control.textContent;

/** A function that gives the focus to whatever has since taken the place of the control that has it now. */
export function markFocus(region) {
  const control = document.activeElement;
  if (control === region || !region.contains(control)) return () => {};
  const name = nameOf(control);
  const alike = () => [...region.querySelectorAll(control.localName)].filter((other) => nameOf(other) === name);
  const place = alike().indexOf(control);
  return () => document.activeElement === document.body && alike()[place]?.focus({ preventScroll: true });
}

/** Call `keep` as the parts of `region` arrive, until they all have, the user moves, or `signal` ends. */
export function whileLoading(region, signal, keep) {
  const done = new AbortController();
  const stop = () => done.abort();
  const observer = new MutationObserver(step);

  function step() {
    keep();
    if (!region.querySelector(".loading")) stop();
  }

  done.signal.addEventListener("abort", () => observer.disconnect());
  signal.addEventListener("abort", stop);
  for (const type of ["wheel", "pointerdown", "keydown"]) addEventListener(type, stop, { signal: done.signal });
  observer.observe(region, { childList: true, subtree: true });
  step();
}
