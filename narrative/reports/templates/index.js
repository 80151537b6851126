// Search and sort the index. Each row's place in each order is in its data attributes.
const body = document.querySelector("tbody");
const search = document.querySelector("#search");
const buttons = document.querySelectorAll("thead button");
const deaths = [...body.rows].map((row) => {
  const [id, cause, , flag] = [...row.cells].map((cell) => cell.textContent);
  return { row, text: `${id} ${cause} ${flag}`.toLowerCase() };
});

function showMatches() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const { row, text } of deaths) row.hidden = !words.every((word) => text.includes(word));
  const shown = deaths.filter(({ row }) => !row.hidden).length;
  const count = `Showing ${shown.toLocaleString("en")} of ${deaths.length.toLocaleString("en")}.`;
  document.querySelector("output").value = words.length ? count : "";
}

function sortBy(button) {
  deaths.sort((a, b) => a.row.dataset[button.value] - b.row.dataset[button.value]);
  for (const { row } of deaths) body.append(row);
  for (const other of buttons) other.parentElement.removeAttribute("aria-sort");
  button.parentElement.setAttribute("aria-sort", "ascending");
}

for (const button of buttons) {
  button.disabled = false;
  button.addEventListener("click", () => sortBy(button));
}
search.addEventListener("input", showMatches);
addEventListener("pageshow", showMatches); // going back restores what was typed
document.querySelector("#tools").hidden = false;
