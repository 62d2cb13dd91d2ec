// Draws rows as points, and one unit's boundary among them. Weights come with the bias last, and the
// boundary is where their sum is 0.
const PLOT_SIZE = 340;

// `rows` have their inputs `x`, what is `wanted` (1, 0 or null), their `sum`, and whether that `isWrong`.
// `low` is the value of false, or null for measurements. With no weights, only the rows are drawn.
function drawBoundary(svg, { names, low, rows, weights, deadBand = 0, isEdgeOn = false }) {
  svg.replaceChildren();
  svg.setAttribute("viewBox", `0 0 ${PLOT_SIZE} ${PLOT_SIZE}`);
  const count = names.length;
  if (isEdgeOn || count > 3 || (low === null && count !== 2)) return drawSums(svg, rows);
  const space = count === 3 ? openCube(svg, names, low) : openPlane(svg, names, low, rows);
  if (weights) {
    const edge = crossings(space, weights);
    const firing = count === 3 ? edge : [...edge, ...space.corners.filter((corner) => sumAt(weights, corner) >= 0)];
    draw(svg, "polygon", { class: "firing", points: inARing(firing.map(space.place)) });
    draw(svg, "polygon", { class: "edge", points: inARing(edge.map(space.place)) });
    for (const side of deadBand ? [deadBand, -deadBand] : []) {
      const shifted = [...weights.slice(0, -1), weights.at(-1) + side];
      draw(svg, "polygon", { class: "band", points: inARing(crossings(space, shifted).map(space.place)) });
    }
    if (edge.length && low !== null) drawNormal(svg, space, edge, weights);
  }
  const size = rows.length > 40 ? 3 : rows.length > 12 ? 5 : 8;
  for (const row of rows) drawRow(svg, space.place(row.x), row, size);
  drawKey(svg, rows);
}

const sumAt = (weights, point) => dot(weights, point.slice(0, weights.length - 1)) + weights.at(-1);

// The corners of a box, such that neighbours' numbers differ in one bit.
const cornersOf = (ranges) =>
  Array.from({ length: 2 ** ranges.length }, (_, corner) => ranges.map((range, at) => range[(corner >> at) & 1]));

function openPlane(svg, names, low, rows) {
  const ticks = [0, 1].map((at) => {
    const values = low === null ? rows.map((row) => row.x[at]) : [low, 1];
    return [Math.min(...values), Math.max(...values)];
  });
  const ranges = ticks.map(([least, most]) => {
    const margin = (most - least || 1) * (low === null ? 0.2 : 0.6);
    return [least - margin, most + margin];
  });
  const share = (value, at) => (value - ranges[at][0]) / (ranges[at][1] - ranges[at][0]);
  const place = ([x, y = (low + 1) / 2]) => [62 + 260 * share(x, 0), 268 - 260 * share(y, 1)];
  draw(svg, "rect", { class: "axis", x: 62, y: 8, width: 260, height: 260 });
  for (const end of [0, 1]) {
    const [x, y] = place(ticks.map((pair) => pair[end]));
    const [across, up] = ticks.map((pair) => signed(Number(pair[end].toPrecision(3))));
    draw(svg, "path", { class: "axis", d: `M${x} 8V268` + (names.length > 1 ? `M62 ${y}H322` : "") });
    draw(svg, "text", { x, y: 281 }, across);
    if (names.length > 1) draw(svg, "text", { transform: `translate(48 ${y}) rotate(${low === null ? -90 : 0})` }, up);
  }
  draw(svg, "text", { x: 192, y: 298, "font-weight": 700 }, names[0]);
  if (names.length > 1) draw(svg, "text", { transform: "translate(22 138) rotate(-90)", "font-weight": 700 }, names[1]);
  return { corners: cornersOf(ranges), place };
}

function openCube(svg, names, low) {
  const share = (value) => (value - low) / (1 - low);
  const place = ([x, y, z]) => [55 + 160 * share(x) + 72 * share(y), 250 - 150 * share(z) - 58 * share(y)];
  const corners = cornersOf([0, 1, 2].map(() => [low, 1]));
  corners.forEach((corner, at) => {
    const [x, y] = place(corner);
    for (const bit of [1, 2, 4]) {
      if (at & bit) draw(svg, "path", { class: "axis", d: `M${x} ${y}L${place(corners[at ^ bit])}` });
    }
    draw(svg, "text", { x, y: y + (at & 4 ? -23 : 23) }, corner.map((value) => signed(value)).join(" "));
  });
  draw(svg, "text", { x: PLOT_SIZE / 2, y: 298 }, names.join("  "));
  const margin = 0.08 * (1 - low);
  return { corners: cornersOf([0, 1, 2].map(() => [low - margin, 1 + margin])), place };
}

// Where the boundary crosses the edges of the box that is in view.
function crossings({ corners }, weights) {
  const sums = corners.map((corner) => sumAt(weights, corner));
  return corners.flatMap((from, at) =>
    [1, 2, 4]
      .filter((bit) => at & bit && sums[at] >= 0 !== sums[at ^ bit] >= 0)
      .map((bit) => {
        const along = sums[at] / (sums[at] - sums[at ^ bit]);
        return from.map((value, axis) => value + along * (corners[at ^ bit][axis] - value));
      }),
  );
}

const middleOf = (points) => points[0].map((_, axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);

// The corners of a convex polygon, in order round it.
function inARing(points) {
  if (!points.length) return "";
  const [x, y] = middleOf(points);
  const angle = (point) => Math.atan2(point[1] - y, point[0] - x);
  return points.sort((a, b) => angle(a) - angle(b)).join(" ");
}

function drawNormal(svg, space, edge, weights) {
  const foot = middleOf(edge);
  const [x, y] = space.place(foot);
  const [tipX, tipY] = space.place(foot.map((value, at) => value + (at < weights.length - 1 ? weights[at] : 0)));
  const turn = Math.atan2(tipY - y, tipX - x);
  draw(svg, "path", { class: "normal", d: "M0 0H34m-9 -5l9 5l-9 5", transform: `translate(${x} ${y}) rotate(${(turn * 180) / Math.PI})` });
  const within = (value) => Math.min(Math.max(value, 10), PLOT_SIZE - 10);
  draw(svg, "text", { x: within(x + 45 * Math.cos(turn)), y: within(y + 45 * Math.sin(turn)), fill: "#00805e" }, "w");
}

function drawRow(svg, [x, y], { wanted, isWrong }, size) {
  const side = 1.6 * size;
  if (wanted === 1) draw(svg, "circle", { class: "true", cx: x, cy: y, r: size });
  else if (wanted === 0) draw(svg, "rect", { class: "false", x: x - side / 2, y: y - side / 2, width: side, height: side });
  else draw(svg, "path", { class: "either", d: `M${x - 5} ${y - 5}l10 10m0 -10l-10 10` });
  if (isWrong) draw(svg, "circle", { class: "wrong", cx: x, cy: y, r: 1.75 * size });
}

function drawKey(svg, rows) {
  const keys = { true: { wanted: 1 }, false: { wanted: 0 } };
  if (rows.some((row) => row.wanted === null)) keys.either = { wanted: null };
  if (rows.some((row) => row.isWrong)) keys.wrong = { wanted: 0, isWrong: true };
  Object.entries(keys).forEach(([name, row], at, entries) => {
    const x = PLOT_SIZE / 2 + 82 * (at - entries.length / 2) + 14;
    drawRow(svg, [x, 324], row, 6);
    draw(svg, "text", { x: x + 14, y: 324, "text-anchor": "start" }, name);
  });
}

// Any number of inputs can be seen edge on: along the normal, a row's place is its sum.
function drawSums(svg, rows) {
  const known = rows.filter((row) => row.sum !== null && row.wanted !== null);
  const reach = Math.max(...known.map((row) => Math.abs(row.sum)), 0) || 1;
  const bars = [new Map(), new Map()];
  for (const { sum, wanted } of known) {
    const bin = Math.floor((14 * sum) / reach); // no bar straddles 0
    bars[wanted].set(bin, (bars[wanted].get(bin) ?? 0) + 1);
  }
  const tallest = Math.max(...bars.flatMap((side) => [...side.values()]));
  draw(svg, "rect", { class: "firing", x: 170, y: 8, width: 156, height: 260 });
  bars.forEach((side, wanted) => {
    for (const [bin, count] of side) {
      const height = (120 * count) / tallest;
      draw(svg, "rect", { class: wanted ? "true" : "false", x: 172 + 10 * bin, y: 138 - wanted * height, width: 7, height });
    }
  });
  draw(svg, "path", { class: "axis", d: "M14 138H326" });
  draw(svg, "path", { class: "edge", d: "M170 8V268" });
  for (const side of [-1, 0, 1]) {
    const anchor = ["start", "middle", "end"][side + 1];
    draw(svg, "text", { x: 170 + 150 * side, y: 281, "text-anchor": anchor }, signed(Number((side * reach).toPrecision(3))));
  }
  draw(svg, "text", { x: 170, y: 302 }, "the rows by their sums:");
  draw(svg, "text", { x: 170, y: 322 }, "true ones up, false ones down");
}

function boundaryText(names, weights) {
  const bias = weights.at(-1);
  const terms = names.map((name, at) => [weights[at], name]).filter(([weight]) => weight);
  if (!terms.length) return `There is no boundary: every row's sum is ${signed(bias)}.`;
  const text = [...terms, ...(bias ? [[bias, ""]] : [])].map(([weight, name], at) => {
    const size = name && Math.abs(weight) === 1 ? "" : signed(Math.abs(weight), 4) + (name && "·");
    return (weight < 0 ? (at ? " − " : "−") : at ? " + " : "") + size + name;
  });
  return `The boundary is ${text.join("")} = 0.`;
}
