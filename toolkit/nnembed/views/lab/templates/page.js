"use strict";
// What the page's other scripts share. They follow this one, in the same scope.
const data = JSON.parse(document.getElementById("data").textContent);
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// 0.3 − 0.1 − 0.2 is 0 on paper, so a hard limit fires. In binary floating point it is just below.
const asOnPaper = (number) => Number(number.toFixed(9)) + 0;
const signed = (number, places = 6) => String(Number(number.toFixed(places)) + 0).replace("-", "−");
const dot = (weights, values) => values.reduce((sum, value, at) => sum + weights[at] * value, 0);

// Reads 0.5, 0,5, 1/2 and −1 as `nnembed grade` does. Anything else is null.
function typedNumber(text) {
  const plain = text.replace(/[-−–—]\s*/g, "-").replace(",", ".").trim();
  const match = plain.match(/^([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d\d?)?)(?:\s*\/\s*([1-9]\d*))?$/i);
  return match && Number(match[1]) / Number(match[2] ?? 1);
}

function draw(parent, name, attributes, text = "") {
  const shape = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", name));
  for (const [key, value] of Object.entries(attributes)) shape.setAttribute(key, value);
  shape.textContent = text;
  return shape;
}
