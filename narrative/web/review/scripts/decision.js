// Search, keys and drafts for the decision form, which also works without them.

import { dropDraft, readDraft, writeDraft } from "./drafts.js";
import { match } from "./search.js";

const form = document.getElementById("decision");
const search = document.getElementById("search");
const list = document.getElementById("causes");
const noMatch = document.getElementById("no-match");
const severalMatch = document.getElementById("several-match");
const problem = document.getElementById("problem");
const confirmation = document.getElementById("confirmation");

const death = form.dataset.death;
const seen = Number(form.elements.seen.value);
const lastSaved = JSON.parse(form.dataset.lastSaved);
const wholeList = [...list.children];
const causes = [...list.querySelectorAll(".option")].map((row) => ({
  row,
  radio: row.querySelector("input"),
  ...JSON.parse(row.dataset.cause),
}));

// What is chosen

function currentChoice() {
  return {
    cause: causes.find(({ radio }) => radio.checked)?.name ?? "",
    rating: form.elements.rating?.value ?? "",
    comment: form.elements.comment.value,
  };
}

function setChoice({ cause, rating, comment }) {
  for (const { name, radio } of causes) radio.checked = name === cause;
  for (const radio of form.elements.rating ?? []) radio.checked = radio.value === rating;
  form.elements.comment.value = comment;
}

function isUnsaved(choice) {
  return Object.keys(lastSaved).some((field) => choice[field].trim() !== lastSaved[field]);
}

function noteChoice() {
  const choice = currentChoice();
  const words = choice.cause ? `Chosen: ${choice.cause}` : "Nothing chosen yet";
  document.getElementById("chosen").textContent = words;
  if (confirmation) confirmation.hidden = form.elements.confirmed.value !== choice.cause;
  if (isUnsaved(choice)) writeDraft(death, { ...choice, seen });
  else dropDraft(death);
}

function pick(radio) {
  radio.click();
  radio.focus();
}

// The search

function bestFirst(query) {
  return causes
    .map((cause) => ({ ...cause, found: match(query, cause) }))
    .filter(({ found }) => found)
    .sort((one, other) => one.found.rank - other.found.rank);
}

function showMatches() {
  const query = search.value.trim();
  const matches = bestFirst(query);
  for (const { row } of causes) row.querySelector(".through").textContent = "";
  for (const { row, found } of matches) row.querySelector(".through").textContent = found.through;
  for (const row of wholeList) row.hidden = Boolean(query);
  for (const { row } of matches) row.hidden = false;
  list.append(...(query ? matches.map(({ row }) => row) : wholeList));
  list.scrollTop = 0;
  noMatch.hidden = !query || matches.length > 0;
}

search.addEventListener("input", () => {
  // Whoever looks for a cause no longer means the one before, so it must not be saved.
  if (search.value.trim()) for (const { radio } of causes) radio.checked = false;
  showMatches();
});

search.addEventListener("keydown", (event) => {
  if (!["Enter", "ArrowDown"].includes(event.key) || event.isComposing) return;
  if (event.ctrlKey || event.metaKey) return;
  // Enter must not save here: the cause typed is not yet the cause chosen.
  event.preventDefault();
  const [best, second] = bestFirst(search.value.trim());
  const tied = Boolean(second) && second.found.rank === best.found.rank;
  severalMatch.hidden = !tied || event.key === "ArrowDown";
  if (best && severalMatch.hidden) pick(best.radio);
  else if (event.key === "ArrowDown") list.querySelector(".option:not([hidden]) input")?.focus();
});

// Keys. No bare letter is a shortcut, since it may be the start of a cause's name.

function pickByShortcut(event) {
  const radio = form.querySelector(`[data-shortcut="${event.code}"]`);
  if (!radio) return;
  event.preventDefault();
  search.value = "";
  showMatches();
  pick(radio);
}

function typeOutsideFields(event) {
  const rating = [...(form.elements.rating ?? [])].find(({ dataset }) => dataset.key === event.key);
  if (rating) {
    pick(rating);
  } else if (event.key === "/" || /^\p{L}$/u.test(event.key)) {
    if (event.key === "/") event.preventDefault();
    search.focus();
    search.select();
  }
}

document.addEventListener("keydown", (event) => {
  const command = event.ctrlKey || event.metaKey;
  if (event.key === "Enter" && event.repeat) {
    event.preventDefault();
  } else if (event.key === "Enter" && command) {
    event.preventDefault();
    form.requestSubmit(form.querySelector("button"));
  } else if (event.altKey && !command && event.target !== form.elements.comment) {
    pickByShortcut(event);
  } else if (!command && !event.target.matches("#search, #comment")) {
    typeOutsideFields(event);
  }
});

// Saving

form.addEventListener("input", () => {
  severalMatch.hidden = true;
  if (!confirmation || confirmation.hidden) problem.hidden = true;
  noteChoice();
});

form.addEventListener("submit", (event) => {
  if (currentChoice().cause) return;
  event.preventDefault();
  problem.textContent = "Nothing was saved. Choose a cause from the list, then save.";
  problem.hidden = false;
  search.focus();
});

function start() {
  form.autocomplete = "off"; // the draft restores the form, and the browser must not
  form.noValidate = true;
  document.getElementById("finder").hidden = false;
  const draft = readDraft(death);
  const justRefused = !problem.hidden;
  if (draft?.seen === seen && !justRefused) {
    setChoice(draft);
    document.getElementById("restored").hidden = false;
  }
  noteChoice();
  const chosen = list.querySelector(":checked")?.parentElement;
  if (chosen) list.scrollTop = chosen.offsetTop - list.clientHeight / 2;
}

start();
// A page that Back takes from the browser's memory may be older than the last decision.
window.addEventListener("pageshow", (event) => event.persisted && location.reload());
