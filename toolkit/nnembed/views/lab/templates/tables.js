// Keeps every table's headings in view: on screen while it scrolls, and on paper when it is too wide.
const numberTables = all("table.numbers");

// A heading sticks to the window only if no box around it scrolls, so a table that fits gets no such box.
const fitting = new ResizeObserver(() => {
  for (const table of numberTables) {
    const box = table.parentElement;
    box.classList.toggle("fits", table.offsetWidth <= box.clientWidth + 1);
  }
  const panelHeight = one(".panel")?.offsetHeight ?? 0;
  one("#network").style.setProperty("--covered", `${panelHeight}px`);
});
for (const table of numberTables) for (const part of [table, table.parentElement]) fitting.observe(part);

// A copy with only the columns that `isKept` picks, and with text in the place of each field.
function paperCopy(table, isKept) {
  const copy = table.cloneNode(true);
  for (const line of copy.rows) {
    [...line.cells].forEach((cell, at) => isKept(at) || cell.remove());
    line.classList.remove("current");
  }
  for (const field of all("input, button", copy)) field.replaceWith(field.value || field.textContent);
  for (const cell of all(".answer", copy)) cell.classList.replace("answer", "box");
  for (const part of [copy, ...all("*", copy)]) {
    for (const name of part.getAttributeNames()) if (/^(id|data-.*)$/.test(name)) part.removeAttribute(name);
  }
  return copy;
}

// Returns the columns of each part. A part begins with the column that numbers the lines.
function columnsByPart(table) {
  const whole = document.body.appendChild(paperCopy(table, () => true));
  whole.classList.add("as-printed");
  const [first, ...widths] = [...whole.rows[0].cells].map((cell) => cell.getBoundingClientRect().width);
  whole.remove();
  const count = Math.ceil(dot(widths, widths.map(() => 1)) / (data.paperPixels - first));
  const parts = [];
  let room = 0;
  widths.forEach((width, at) => {
    const isEvenShare = parts.length < count && parts.at(-1)?.length > Math.ceil(widths.length / count);
    if (width > room || isEvenShare) [room, parts[parts.length]] = [data.paperPixels - first, [0]];
    room -= width;
    parts.at(-1).push(at + 1);
  });
  return parts;
}

// A table that is wider than the paper is printed in parts, one below the other, each with its headings.
// One with fields is printed as a copy too, since a field would cut a long entry off.
function splitForPaper() {
  for (const old of all(".parts")) old.remove();
  for (const table of numberTables) {
    const parts = columnsByPart(table);
    const isCopied = parts.length > 1 || Boolean(one("input", table));
    table.parentElement.classList.toggle("screen", isCopied);
    if (!isCopied) continue;
    const holder = Object.assign(document.createElement("div"), { className: "parts paper" });
    parts.forEach((columns, at) => {
      const copy = holder.appendChild(paperCopy(table, (column) => columns.includes(column)));
      const title = table.caption ? `${table.caption.textContent.trim()}: part` : "Part";
      if (parts.length > 1) copy.createCaption().textContent = `${title} ${at + 1} of ${parts.length}`;
    });
    table.parentElement.after(holder);
  }
}
splitForPaper();
addEventListener("beforeprint", splitForPaper);
