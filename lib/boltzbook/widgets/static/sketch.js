// A canvas of cells, each one letter of the model's `value`: "0" off, "1" on, "?" unknown, " " none.
const COLOURS = { 0: "#000", 1: "#fff", "?": "#0e3460", " ": "#6e8caf" };
const SIDE = 256; // screen pixels

function render({ model, el }) {
  const canvas = document.createElement("canvas");
  canvas.className = "bb-sketch";
  canvas.setAttribute("aria-label", "Draw here with the mouse");
  el.append(canvas);
  let cells = [];
  let last = null; // where the pointer was, during a stroke

  function draw() {
    const columns = model.get("columns");
    canvas.width = columns;
    canvas.height = cells.length / columns;
    const zoom = SIDE / Math.max(canvas.width, canvas.height);
    canvas.style.width = `${canvas.width * zoom}px`;
    canvas.style.height = `${canvas.height * zoom}px`;
    const pen = canvas.getContext("2d");
    cells.forEach((cell, i) => {
      pen.fillStyle = COLOURS[cell];
      pen.fillRect(i % columns, Math.floor(i / columns), 1, 1);
    });
  }

  function load() {
    cells = [...model.get("value")];
    draw();
  }

  // Paint every cell whose centre is within the brush's reach of the line to the pointer.
  function paint(event) {
    const box = canvas.getBoundingClientRect();
    const x = ((event.clientX - box.left) / box.width) * canvas.width;
    const y = ((event.clientY - box.top) / box.height) * canvas.height;
    const [x0, y0] = last ?? [x, y];
    const [dx, dy] = [x - x0, y - y0];
    const reach = Math.max(model.get("brush") / 2, Math.SQRT1_2);
    cells = cells.map((cell, i) => {
      const px = (i % canvas.width) + 0.5 - x0;
      const py = Math.floor(i / canvas.width) + 0.5 - y0;
      const t = Math.min(1, Math.max(0, (px * dx + py * dy) / (dx * dx + dy * dy) || 0));
      const hit = Math.hypot(px - t * dx, py - t * dy) <= reach;
      return hit && cell !== " " ? model.get("letters")[model.get("tool")] : cell;
    });
    last = [x, y];
    draw();
  }

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    paint(event);
  });
  canvas.addEventListener("pointermove", (event) => last && paint(event));
  canvas.addEventListener("lostpointercapture", () => {
    last = null;
    model.set("value", cells.join(""));
    model.save_changes();
  });
  model.on("change:value", load);
  model.on("change:columns", load);
  load();
}

export default { render };
