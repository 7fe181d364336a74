// Shows the kernel's frames, and asks for the next one only when the last has been seen.
const PAUSE = 70; // milliseconds between frames, at least

function render({ model, el }) {
  el.classList.add("bb-screen");
  let visible = false;
  let owed = null; // the number of a frame on screen whose successor is still to be asked for
  let timer;

  function ask() {
    if (owed === null || !visible || document.hidden) return;
    model.send(owed);
    owed = null;
  }

  let shown = -1;
  async function show() {
    const frame = model.get("frame");
    const page = document.createElement("div");
    page.innerHTML = frame.html;
    // Decode first, or the pictures would blink.
    await Promise.allSettled([...page.querySelectorAll("img")].map((img) => img.decode()));
    if (frame.number < shown) return;
    shown = frame.number;
    // A frame with no panels yet keeps the height, so that the notebook does not jump.
    el.style.minHeight = page.querySelector("figure") ? "" : `${el.offsetHeight}px`;
    el.replaceChildren(page);
    el.dataset.busy = frame.more;
    clearTimeout(timer);
    owed = null;
    if (frame.more) {
      timer = setTimeout(() => {
        owed = frame.number;
        ask();
      }, PAUSE);
    }
  }

  const watcher = new IntersectionObserver((entries) => {
    visible = entries.at(-1).isIntersecting;
    ask();
  });
  watcher.observe(el);
  document.addEventListener("visibilitychange", ask);
  model.on("change:frame", show);
  show();
  return () => {
    visible = false;
    watcher.disconnect();
    document.removeEventListener("visibilitychange", ask);
  };
}

export default { render };
