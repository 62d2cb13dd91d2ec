// Keeps a worksheet's entries in the browser, and saves them as the file that `nnembed grade` reads.
const entries = all("[data-cell], [data-question], [data-kept], .fields input");
const storeName = `nnembed-worksheet-${data.worksheet.id}`;
const saveStatus = one("#hand-in [role=status]");
const valuesBy = (key) => Object.fromEntries(all(`[data-${key}]`).map((field) => [field.dataset[key], field.value]));

function withStore(use) {
  try {
    use(localStorage);
  } catch {
    one("#hand-in p").textContent = "This browser cannot keep your entries. Save them before you close the page.";
  }
}

function fill(values) {
  entries.forEach((field, at) => (field.value = values[at] ?? ""));
  for (const field of all(".fields input")) {
    const at = Number(field.closest("[data-unit]").dataset.unit);
    units[at].numbers[fieldsOf(at).indexOf(field)] = field.value === "" ? null : field.valueAsNumber;
    labelPicture(units[at], at);
  }
  if (data.network) showWeights();
}

const keep = () => withStore((store) => store.setItem(storeName, JSON.stringify(entries.map((field) => field.value))));
const recall = () => withStore((store) => fill(JSON.parse(store.getItem(storeName) ?? "[]")));
recall();
for (const event of ["input", "change"]) document.addEventListener(event, keep);
one("#restore")?.addEventListener("click", keep);
addEventListener("storage", ({ key }) => key === storeName && recall()); // the same sheet, in another tab

one("#save").addEventListener("click", () => {
  const [name, cells] = [one("#student").value, valuesBy("cell")];
  const saved = { ...data.worksheet.heading, name, cells, written: valuesBy("question") };
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(saved, null, 1)], { type: "application/json" }));
  link.download = `${`${name} ${data.worksheet.title}`.match(/[\p{L}\p{N}]+/gu)?.join("-").slice(0, 80) ?? "answers"}.worksheet.json`;
  link.click();
  const empty = Object.values(cells).filter((text) => !text.trim()).length;
  saveStatus.textContent = `Saved as ${link.download}.${empty ? ` Cells still empty: ${empty}.` : ""}`;
});

one("#clear").addEventListener("click", () => {
  if (!confirm("Clear everything that you have typed on this sheet?")) return;
  fill([]);
  keep();
});
