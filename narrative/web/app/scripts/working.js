// Follows a step's progress, and moves on when it has ended.
const bar = document.getElementById("progress");
const stage = document.getElementById("stage");
const PAUSE = 400; // milliseconds

async function look() {
  let answer;
  try {
    answer = await fetch(bar.dataset.from, { headers: { Accept: "application/json" } });
  } catch {
    stage.textContent = "The app was closed. Start it again, and this run will be in its list.";
    bar.hidden = true;
    return;
  }
  const progress = answer.ok ? await answer.json() : null;
  if (progress === null) return location.replace(bar.dataset.then);
  stage.textContent = progress.text;
  if (progress.share === null) bar.removeAttribute("value");
  else bar.value = progress.share;
  setTimeout(look, PAUSE);
}

look();
