// Search and keyboard shortcuts for the decision form, which also works without them.
"use strict";

const form = document.getElementById("decision");
const search = document.getElementById("search");
const options = [...document.querySelectorAll("#causes .option")];
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function showChoice() {
  const cause = form.elements.cause.value;
  document.getElementById("chosen").textContent = cause ? `Chosen: ${cause}` : "Nothing chosen yet";
}

function pick(radio) {
  radio.click();
  radio.focus();
}

search.addEventListener("input", () => {
  const words = plain(search.value).split(/\s+/);
  for (const option of options) {
    const text = plain(option.textContent);
    option.hidden = !words.every((word) => text.includes(word));
  }
  document.getElementById("no-match").hidden = options.some((option) => !option.hidden);
});

search.addEventListener("keydown", (event) => {
  if (!["Enter", "ArrowDown"].includes(event.key)) return;
  // Enter must not save here: the cause typed is not yet the cause chosen.
  event.preventDefault();
  event.stopPropagation();
  if (event.key === "Enter" && !search.value.trim()) return;
  const first = options.find((option) => !option.hidden);
  if (first) pick(first.querySelector("input"));
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.repeat) {
    event.preventDefault();
  } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    form.requestSubmit(form.querySelector("button"));
  } else if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("#search, textarea")) {
    return;
  } else if (event.key === "/") {
    event.preventDefault();
    search.select();
    search.focus();
  } else {
    const radio = [...form.elements].find((field) => field.dataset.key === event.key.toLowerCase());
    if (radio) pick(radio);
  }
});

form.addEventListener("change", showChoice);
showChoice();
const chosen = form.querySelector("#causes .option:has(:checked)");
if (chosen) chosen.parentElement.scrollTop = chosen.offsetTop;
