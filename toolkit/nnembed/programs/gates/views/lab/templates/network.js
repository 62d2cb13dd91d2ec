// The live network. A unit's `numbers` are its weights and then its threshold. They are null if its sums
// are an exercise, and each is null while its field is empty.
const { inputs, units, outputs, curves, wanted, readout, showsBias } = data.network;
const builtNumbers = units.map((unit) => unit.numbers?.slice());
const fieldsOf = (at) => all(`[data-unit="${at}"] input`);
const bitsOf = (row) => inputs.map((_, at) => (row >> (inputs.length - 1 - at)) & 1);
const readsOnlyInputs = (unit) => unit.sources.every((source) => source < inputs.length);
const thresholdOf = (unit) => unit.numbers.at(-1) ?? unit.firingSum;
// A worksheet's last field is the bias. This turns a number into what its field shows, and back again.
const asShown = (unit, index, number) =>
  showsBias && index === unit.sources.length && number !== null ? asOnPaper(unit.firingSum - number) : number;
const isBegun = (unit) => Boolean(unit.numbers?.some((number) => number !== null));
const askedUnits = all("[data-unit].asked").map((line) => Number(line.dataset.unit));
let currentRow = Number(one("[data-row]").dataset.row);
let drawnUnit = [...outputs, ...units.keys()].find((at) => units[at].numbers && readsOnlyInputs(units[at])) ?? 0;

// The twin of nnembed's own evaluator, which also takes weights that are not whole.
function activate(unit, sum) {
  const x = unit.shift ? Math.floor(sum / 2 ** unit.shift) : sum;
  const within = (least, most) => Math.min(Math.max(x, least), most);
  if (unit.activation === "step") return Number(unit.isStrict ? x > 0 : x >= 0);
  if (unit.activation === "signum") return Math.sign(x);
  if (unit.activation === "relu") return within(0, 255);
  return unit.activation === "linear" ? x : curves[unit.activation][Math.floor(within(-128, 127)) + 128];
}

// Whatever cannot be worked out is null.
function evaluate(row) {
  const signals = bitsOf(row);
  const sums = units.map((unit) => {
    const read = unit.sources.map((source) => (source < inputs.length ? signals[source] || unit.low : signals[source]));
    const sum = isBegun(unit) && !read.includes(null) ? asOnPaper(dot(unit.numbers, read) - thresholdOf(unit)) : null;
    signals.push(sum === null ? null : activate(unit, sum));
    return sum;
  });
  const values = signals.slice(inputs.length);
  const firing = values.map((value, at) => (value === null ? null : Number(value >= units[at].trueFrom)));
  return { row, input: bitsOf(row), sum: sums, value: values, unit: firing, output: outputs.map((at) => firing[at]) };
}

const isWrong = ({ row, output }, at) => output[at] !== null && wanted[row]?.[at] === 1 - output[at];

function drawReadout(cell, { row, input, output }) {
  const bits = output.map((bit, at) => bit ?? wanted[row]?.[at] ?? 0);
  cell.replaceChildren();
  if (readout.sum) {
    cell.textContent = `${readout.operands.map((worth) => dot(worth, input)).join(" + ")} = ${dot(readout.sum, bits)}`;
    return;
  }
  const lit = [..."abcdefg"].filter((_, at) => bits[readout.segments[at]]).join(" ") || "none";
  const digit = draw(cell, "svg", { class: "digit", viewBox: "0 0 20 34", role: "img", "aria-label": `Segments lit: ${lit}` });
  ["M5 2h10", "M18 4v11", "M18 19v11", "M5 32h10", "M2 19v11", "M2 4v11", "M5 17h10"].forEach((d, at) =>
    draw(digit, "path", { d, class: bits[readout.segments[at]] ? "lit" : "" }),
  );
}

function fillCells(within, result) {
  for (const cell of all("[data-live]", within)) {
    const [kind, at] = cell.dataset.live.split("-");
    if (kind === "readout") {
      drawReadout(cell, result);
      continue;
    }
    const text = result[kind][at] === null ? "" : signed(result[kind][at] + (kind === "sum" ? units[at].firingSum : 0));
    const isMistake = kind === "output" && isWrong(result, at);
    const isFree = kind === "output" && text && wanted[result.row][at] === null;
    cell.textContent = isMistake ? `${text}✗` : isFree ? `(${text})` : text;
    cell.classList.toggle("wrong", isMistake);
  }
}

// A signal's part of the network drawing, its lane in the wiring, and its button or light.
const partsOf = (kind, at) => all(`#net-${kind}-${at}, [data-${kind}="${at}"]`);

function light(kind, bits) {
  bits.forEach((bit, at) => {
    for (const part of partsOf(kind, at)) {
      part.classList.toggle("on", bit === 1);
      if (part.matches("button")) part.setAttribute("aria-pressed", bit === 1);
      for (const digit of all("b", part)) digit.textContent = bit ?? "?";
    }
  });
}

function write(id, text) {
  const label = document.getElementById(`net-${id}`)?.querySelector("text");
  if (label) label.textContent = text(label.textContent);
  return label;
}

function showRow(row) {
  const result = evaluate((currentRow = row));
  for (const kind of ["input", "unit", "output"]) light(kind, kind === "unit" ? result.unit.slice(0, all("[data-unit]").length) : result[kind]);
  for (const part of all(".panel, #units")) fillCells(part, result);
  result.sum.forEach((sum, at) => write(`sum-${at}`, () => `Σ = ${sum === null ? "?" : signed(sum + units[at].firingSum)}`));
  for (const line of all("[data-row]")) line.classList.toggle("current", Number(line.dataset.row) === row);
}

function labelPicture(unit, at) {
  const text = (number) => (isBegun(unit) ? signed(number ?? 0, 3) : "?");
  unit.sources.forEach((source, index) => {
    const weight = unit.numbers[index];
    const label = write(`weight-${source}-${at}`, () => text(weight));
    const [line, head] = all(`#net-edge-${source}-${at} path`);
    if (line) label.style.fill = line.style.stroke = head.style.stroke = head.style.fill = weight > 0 ? "#0072b2" : weight < 0 ? "#d55e00" : "#777";
  });
  write(`bias-${at}`, (old) => (old.startsWith("bias") ? "bias " : "") + (unit.hasBias ? text(unit.firingSum - thresholdOf(unit)) : "0"));
}

function drawLine(results) {
  const [unit, output, figure] = [units[drawnUnit], outputs.indexOf(drawnUnit), one("#line")];
  const weights = inputs.map((_, at) => unit.numbers[unit.sources.indexOf(at)] ?? 0).concat(0 - thresholdOf(unit));
  const rows = results.map((result) => ({
    x: result.input.map((bit) => bit || unit.low),
    sum: result.sum[drawnUnit],
    wanted: output < 0 ? result.unit[drawnUnit] : wanted[result.row][output],
    isWrong: output >= 0 && isWrong(result, output),
  }));
  const isEdgeOn = !readsOnlyInputs(unit);
  drawBoundary(one("svg", figure), { names: inputs, low: unit.low, rows, weights: isBegun(unit) && weights, isEdgeOn });
  const text = isEdgeOn ? "It reads other units." : isBegun(unit) ? boundaryText(inputs, weights) : "Type its weights.";
  one("figcaption", figure).textContent = `Unit ${unit.name}${unit.low ? ", over −1 and +1" : ""}. ${text}`;
}

function showWeights() {
  const results = all("[data-row]").map((line) => {
    const result = evaluate(Number(line.dataset.row));
    fillCells(line, result);
    return result;
  });
  showRow(currentRow);
  if (!one("#line")) return;
  drawLine(results);
  // On a worksheet, only the units that are asked for count.
  const counts = (at) => !askedUnits.length || askedUnits.includes(at);
  const right = results.filter((result) => !outputs.some((unit, at) => counts(unit) && isWrong(result, at))).length;
  const isJudged = outputs.every((at) => !units[at].numbers || isBegun(units[at]));
  one("#score").textContent = isJudged ? `Right on ${right} of the ${results.length} rows in the table.` : "";
}

// The field that is being typed in can be spared, so that it does not change under the student's fingers.
function setNumbers(at, numbers, spared = null) {
  units[at].numbers = numbers;
  fieldsOf(at).forEach((field, index) => {
    const number = asShown(units[at], index, numbers[index]);
    const typed = typedNumber(field.value);
    const saysSo = typed === null || number === null ? typed === number : asOnPaper(typed - number) === 0;
    if (field !== spared && !saysSo) field.value = number ?? "";
    const isUnreadable = field.value.trim() && typedNumber(field.value) === null;
    field.setCustomValidity(isUnreadable ? "Write a number, such as 0.5, −1 or 1/2." : "");
  });
  labelPicture(units[at], at);
  document.dispatchEvent(new Event("weights"));
}

// As the student's own doing, which a connected kit is told of.
function typeNumbers(at, numbers, spared = null) {
  setNumbers(at, numbers, spared);
  units[at].isTyped = true;
  one("#units").classList.remove("as-built");
  showWeights();
}

function readFields(at, spared = null) {
  const [unit, fields] = [units[at], fieldsOf(at)];
  const numbers = unit.numbers.map((number, index) =>
    fields[index] ? asShown(unit, index, typedNumber(fields[index].value)) : number,
  );
  typeNumbers(at, numbers, spared);
}

for (const line of all("[data-unit]:has(input)")) {
  const at = Number(line.dataset.unit);
  setNumbers(at, units[at].numbers);
  line.addEventListener("input", ({ target }) => readFields(at, target));
  line.addEventListener("change", () => setNumbers(at, units[at].numbers));
  line.addEventListener("focusin", () => {
    drawnUnit = at;
    showWeights();
  });
}
one("#restore")?.addEventListener("click", () => {
  for (const field of all(".fields input")) field.value = "";
  builtNumbers.forEach((numbers, at) => numbers && fieldsOf(at).length && typeNumbers(at, [...numbers]));
});
inputs.forEach((_, at) => {
  const bit = 1 << (inputs.length - 1 - at);
  for (const part of partsOf("input", at)) part.addEventListener("click", () => showRow(currentRow ^ bit));
});
for (const line of all("[data-row]")) line.addEventListener("click", () => showRow(Number(line.dataset.row)));

// Whatever takes the focus is scrolled clear of the panel, which sticks to the top.
const panel = one(".panel");
document.addEventListener("focusin", ({ target }) => {
  const hidden = panel.getBoundingClientRect().bottom + 8 - target.getBoundingClientRect().top;
  const isBelow = panel.compareDocumentPosition(target) === Node.DOCUMENT_POSITION_FOLLOWING;
  if (isBelow && hidden > 0 && target.closest("#network")) scrollBy(0, -hidden);
});
showWeights();
