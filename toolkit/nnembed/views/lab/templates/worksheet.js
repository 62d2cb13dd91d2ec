// Keeps a worksheet's entries in the browser, and saves them as the file that `nnembed grade` reads.
// Students share computers, so each has a draft of their own, and the page asks before it opens one.
const storePrefix = `nnembed-worksheet-${data.worksheet.id}-`;
const [saveStatus, ownerBox] = [one("#hand-in [role=status]"), one("#owner")];
const valuesBy = (key) => Object.fromEntries(all(`[data-${key}]`).map((field) => [field.dataset[key], field.value]));
const entries = () => ({ ...valuesBy("kept"), cells: valuesBy("cell"), written: valuesBy("question") });
const newDraftName = () => storePrefix + crypto.getRandomValues(new Uint32Array(2)).join("-");
const isBlank = (draft) => Object.values(draft).flatMap((each) => Object.values(each)).every((text) => !text.trim());
let draftName = newDraftName();
let savedAs = null; // This holds the name and the entries of the file that was last saved.

function withStore(use) {
  try {
    return use();
  } catch {
    one("#hand-in p").textContent = "This browser cannot keep your entries. Save them before you close the page.";
  }
}

function fill(draft) {
  const texts = { kept: draft, cell: draft.cells, question: draft.written };
  for (const [key, values] of Object.entries(texts)) {
    for (const field of all(`[data-${key}]`)) {
      const text = values?.[field.dataset[key]];
      field.value = typeof text === "string" ? text : "";
    }
  }
  for (const line of all("[data-unit].asked")) {
    const at = Number(line.dataset.unit);
    readFields(at);
    units[at].isTyped = isBegun(units[at]); // An empty unit is never offered to a kit.
  }
  showWhetherSaved();
}

function showWhetherSaved() {
  if (!savedAs) return;
  const isChanged = JSON.stringify(entries()) !== savedAs.entries;
  saveStatus.textContent = isChanged ? "You have changed the sheet since you saved it. Save it again." : savedAs.message;
  saveStatus.classList.toggle("caution", isChanged || savedAs.isLacking);
}

function keep() {
  withStore(() => {
    if (isBlank(entries())) localStorage.removeItem(draftName);
    else localStorage.setItem(draftName, JSON.stringify(entries()));
    sessionStorage.setItem(storePrefix, draftName);
  });
  showWhetherSaved();
}

function openDraft(name, draft) {
  [draftName, savedAs, ownerBox.hidden, saveStatus.textContent] = [name, null, true, ""];
  saveStatus.classList.remove("caution");
  fill(draft);
  keep();
}

function ask(question, choices) {
  ownerBox.hidden = false;
  ownerBox.replaceChildren(question);
  for (const [textContent, onclick] of choices) {
    ownerBox.append(" ", Object.assign(document.createElement("button"), { type: "button", textContent, onclick }));
  }
}

// Returns the words on a draft's button. Drafts with one name are told apart by how many cells are filled.
function claimOn(draft, drafts) {
  const name = draft.name.trim();
  const isShared = drafts.filter((other) => other.name.trim() === name).length > 1;
  const filled = Object.values(draft.cells).filter(Boolean).length;
  return (name ? `I am ${name}` : "The one with no name is mine") + (isShared ? ` (cells filled: ${filled})` : "");
}

// Only a reload shows the entries unasked, since they were on the screen a moment ago.
function askWhoseSheet() {
  const names = Object.keys(localStorage).filter((name) => name.startsWith(storePrefix));
  const drafts = new Map(names.sort().map((name) => [name, JSON.parse(localStorage.getItem(name))]));
  const last = sessionStorage.getItem(storePrefix);
  const startAfresh = ["I am somebody else: start a new sheet", () => openDraft(newDraftName(), {})];
  if (drafts.has(last) && performance.getEntriesByType("navigation")[0]?.type === "reload") {
    openDraft(last, drafts.get(last));
    ask(`This is the sheet of ${drafts.get(last).name.trim() || "somebody who gave no name"}.`, [startAfresh]);
  } else if (drafts.size) {
    const choices = [...drafts].map(([name, draft]) => [
      claimOn(draft, [...drafts.values()]),
      () => openDraft(name, JSON.parse(localStorage.getItem(name)) ?? draft),
    ]);
    ask("This sheet has been begun on this computer. Whose sheet do you want?", [...choices, startAfresh]);
  }
}

withStore(askWhoseSheet);
for (const event of ["input", "change", "weights"]) document.addEventListener(event, keep);
// Another tab may change the draft.
addEventListener("storage", ({ key, newValue }) => key === draftName && fill(JSON.parse(newValue) ?? {}));

one("#save").addEventListener("click", () => {
  const saved = entries();
  // Many scripts write their vowels as marks. Some put invisible joiners in a word, which no file's name may hold.
  const label = `${saved.name} ${data.worksheet.title}`.replace(/\p{Cf}/gu, "");
  const words = label.match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["answers"];
  const link = document.createElement("a");
  const text = JSON.stringify({ ...data.worksheet.heading, ...saved }, null, 1);
  link.href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  link.download = `${[...words.join("-")].slice(0, 56).join("")}.worksheet.json`;
  link.click();
  const emptyIn = (texts) => Object.values(texts).filter((each) => !each.trim()).length;
  const lacks = [
    !saved.name.trim() && "It has no name on it: type your name at the top, and save it again.",
    emptyIn(saved.cells) && `Cells still empty: ${emptyIn(saved.cells)}.`,
    emptyIn(saved.written) && `Questions still unanswered: ${emptyIn(saved.written)}.`,
  ].filter(Boolean);
  const message = [`Saved as ${link.download}.`, ...lacks].join(" ");
  savedAs = { entries: JSON.stringify(saved), message, isLacking: lacks.length > 0 };
  keep();
});

// The loaded file becomes a draft of its own, so what was on the page is not lost.
async function load(file) {
  const saved = await file.text().then(JSON.parse).catch(() => null);
  const { worksheet, exercises, variant } = data.worksheet.heading;
  if (!saved?.cells) return `${file.name} is not a saved worksheet, so nothing was changed.`;
  if (saved.worksheet !== worksheet || saved.exercises !== exercises || saved.variant !== variant) {
    return `${file.name} was saved from another worksheet or variant, so nothing was changed.`;
  }
  openDraft(newDraftName(), saved);
  return `Loaded ${file.name}.`;
}

one("#load").addEventListener("click", () => one("#saved-file").click());
one("#saved-file").addEventListener("change", async ({ target }) => {
  if (target.files.length) saveStatus.textContent = await load(target.files[0]);
  target.value = "";
});

one("#clear").addEventListener("click", () => {
  if (confirm("Clear everything that you have typed on this sheet?")) openDraft(draftName, {});
});

// Enter moves down a column and on to the top of the next, as in a spreadsheet. With Shift it moves back.
for (const table of all("table:has([data-cell])")) {
  const column = (field) => field.closest("td").cellIndex;
  const fields = all("[data-cell]", table).sort((a, b) => column(a) - column(b));
  table.addEventListener("keydown", (event) => {
    const way = { Enter: event.shiftKey ? -1 : 1, ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!way || event.isComposing || !fields.includes(event.target)) return;
    event.preventDefault();
    const next = fields[fields.indexOf(event.target) + way];
    next?.focus();
    next?.select();
  });
}
