// Each lesson's picture, and the slider that steps through its frames. A worksheet has no frames.
all(".lesson").forEach((article, at) => {
  const { names, low, points, wanted, threshold, deadBand, isStrict, frames } = data.lessons[at];
  const [svg, slider] = [one(".boundary svg", article), one("input[type=range]", article)];

  function drawRows(weights) {
    const rows = points.map((x, row) => {
      const sum = weights && asOnPaper(sumAt(weights, x));
      const fires = isStrict ? sum > deadBand : sum >= deadBand;
      return { x, sum, wanted: wanted[row], isWrong: weights && Number(fires) !== wanted[row] };
    });
    drawBoundary(svg, { names, low, rows, weights, deadBand });
  }

  function showFrame() {
    const { caption, weights, step } = frames[slider.valueAsNumber];
    const lowered = [...weights.slice(0, -1), asOnPaper(weights.at(-1) - threshold)];
    drawRows(lowered);
    one("figcaption", article).textContent = names.length > 3 ? caption : `${caption} ${boundaryText(names, lowered)}`;
    slider.setAttribute("aria-valuetext", caption);
    for (const line of all("[data-step]", article)) {
      const isCurrent = Number(line.dataset.step) === step;
      line.classList.toggle("current", isCurrent);
      // Scrolls the table's own box, and leaves the page and the slider where they are.
      const box = line.closest(".scroll");
      if (isCurrent) box.scrollTop = line.offsetTop - box.clientHeight / 2;
    }
  }

  if (slider) {
    slider.addEventListener("input", showFrame);
    showFrame();
  } else if (svg) {
    drawRows(null);
  }
});
