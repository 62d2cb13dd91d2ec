// The body of a function, which browser.py runs in a page.
const faults = new Set();
const width = document.documentElement.clientWidth;
const isPrint = matchMedia("print").matches;
if (document.documentElement.scrollWidth > width) faults.add("the page is wider than its window");

function check(element, box, text) {
  if (!box.width || !element.checkVisibility()) return;
  const matrix = element.getScreenCTM?.();
  const size = parseFloat(getComputedStyle(element).fontSize) * (matrix ? Math.hypot(matrix.a, matrix.b) : 1);
  if (size < 11) faults.add(`${size.toFixed(1)} px: ${text}`);
  let scrolls = false;
  for (let parent = element; parent && !scrolls; parent = parent.parentElement) {
    const { overflowX, overflowY } = getComputedStyle(parent);
    const { left, right, top, bottom } = parent.getBoundingClientRect();
    scrolls = !isPrint && overflowX === "auto";
    const isOutside = box.left < left - 1 || box.right > right + 1 || box.top < top - 3 || box.bottom > bottom + 3;
    if (!scrolls && [overflowX, overflowY].some((how) => how !== "visible") && isOutside) faults.add(`cut off: ${text}`);
  }
  if (!scrolls && (box.left < -1 || box.right > width + 1)) faults.add(`off the page: ${text}`);
}

const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
while (texts.nextNode()) {
  const range = document.createRange();
  range.selectNode(texts.currentNode);
  const text = texts.currentNode.data.trim().slice(0, 30);
  if (text) check(texts.currentNode.parentElement, range.getBoundingClientRect(), text);
}
for (const field of document.querySelectorAll("input, select, textarea")) {
  const box = field.getBoundingClientRect();
  check(field, box, "a field");
  if (box.width && box.width < 34) faults.add(`a field of under 9 mm: ${field.ariaLabel}`);
}
return [...faults].slice(0, 8);
