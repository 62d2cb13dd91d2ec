"use strict";
// Nothing is computed here. `rows` holds what nnembed's evaluator gave for each row.
const rows = JSON.parse(document.getElementById("rows").textContent);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const signed = (number) => String(number).replace("-", "−");
let current = 0;

// A signal's part of the network drawing, its lane in the wiring, and its button or light.
const partsOf = (kind, at) => all(`#net-${kind}-${at}, [data-${kind}="${at}"]`);

function showRow(number) {
  const row = rows[number];
  if (!row) return; // a large table keeps only the rows that it lists
  current = number;
  for (const kind of ["input", "unit", "output"]) {
    [...row[kind]].forEach((bit, at) => {
      for (const part of partsOf(kind, at)) {
        part.classList.toggle("on", bit === "1");
        if (part.matches("button")) part.setAttribute("aria-pressed", bit === "1");
        for (const digit of all("b", part)) digit.textContent = bit;
      }
    });
  }
  row.sums.forEach((sum, at) => {
    for (const text of all(`#net-sum-${at} text`)) text.textContent = `Σ = ${signed(sum)}`;
    for (const cell of all(`[data-sum="${at}"]`)) cell.textContent = signed(sum);
    for (const cell of all(`[data-value="${at}"]`)) cell.textContent = signed(row.values[at]);
  });
  for (const line of all("[data-row]")) line.classList.toggle("current", Number(line.dataset.row) === number);
}

function showFrame(lesson, frame) {
  const prefix = `${lesson.dataset.prefix}frame-`;
  for (const part of all(`[id^="${prefix}"]`, lesson)) {
    part.style.display = part.id.startsWith(`${prefix}${frame}-`) ? "inline" : "none";
  }
  const captions = all("figcaption span", lesson);
  captions.forEach((caption, at) => (caption.hidden = at !== frame));
  lesson.querySelector("input").setAttribute("aria-valuetext", captions[frame].textContent);
  for (const line of all("[data-step]", lesson)) {
    const isCurrent = line.dataset.step === captions[frame].dataset.atStep;
    line.classList.toggle("current", isCurrent);
    // Scrolls the table's own box, and leaves the page and the slider where they are.
    const box = line.closest(".scroll");
    if (isCurrent) box.scrollTop = line.offsetTop - box.clientHeight / 2;
  }
}

const lines = all("[data-row]"); // a classifier has none
if (lines.length) {
  showRow(Number(lines[0].dataset.row));
  [...rows[current].input].forEach((_, at, inputs) => {
    const bit = 1 << (inputs.length - 1 - at);
    for (const part of partsOf("input", at)) part.addEventListener("click", () => showRow(current ^ bit));
  });
}
for (const line of lines) line.addEventListener("click", () => showRow(Number(line.dataset.row)));

for (const lesson of all(".lesson")) {
  const slider = lesson.querySelector("input");
  slider.addEventListener("input", () => showFrame(lesson, slider.valueAsNumber));
  showFrame(lesson, slider.valueAsNumber);
}
