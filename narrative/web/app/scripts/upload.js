// Sends the file that is dropped anywhere on the page, or picked, and then opens its run.
const zone = document.getElementById("drop");
const picker = document.getElementById("file");
const bar = document.getElementById("sent");
const problem = document.getElementById("problem");
const limit = Number(zone.dataset.limit);

function refuse(text) {
  problem.textContent = text;
  problem.hidden = false;
  bar.hidden = true;
  picker.disabled = false;
  picker.value = "";
}

function send(files) {
  if (picker.disabled || files.length === 0) return;
  if (files.length > 1) return refuse("Give one file at a time. To count several together, put them in one zip.");
  const file = files[0];
  if (file.size > limit) {
    return refuse(`${file.name} is over the limit of ${limit / 1e6} MB. Put it in a zip, which is far smaller.`);
  }
  problem.hidden = true;
  bar.hidden = false;
  picker.disabled = true;

  const request = new XMLHttpRequest(); // unlike fetch, it tells how much was sent
  request.open("POST", `${zone.dataset.to}?name=${encodeURIComponent(file.name)}`);
  request.setRequestHeader("Accept", "application/json");
  request.responseType = "json";
  request.upload.onprogress = (event) => (bar.value = event.loaded / (event.total || 1));
  request.onload = () => {
    if (request.status === 201) location.assign(request.response.page);
    else refuse(request.response?.detail ?? "The app did not take the file. Open the app's link again.");
  };
  request.onerror = () =>
    refuse("The file could not be sent. If it is a folder, put it in a zip. If not, check that the app is still open.");
  request.send(file);
}

picker.addEventListener("change", () => send(picker.files));
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  zone.classList.add("over");
});
document.addEventListener("dragleave", () => zone.classList.remove("over"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  zone.classList.remove("over");
  send(event.dataTransfer.files);
});
// Back must not show a page that is still sending, or whose list lacks the new run.
addEventListener("pageshow", (event) => event.persisted && location.reload());
