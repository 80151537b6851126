// Sends the request in the form, and shows the answer as text.
const verdict = document.getElementById("verdict");
const answer = document.getElementById("answer");

document.getElementById("address").textContent = new URL(".", location).href;

document.getElementById("try").addEventListener("submit", async (event) => {
  event.preventDefault();
  const token = document.getElementById("token");
  const headers = { "Content-Type": "application/json" };
  if (token) headers.Authorization = `Bearer ${token.value.trim()}`;
  verdict.textContent = "Waiting for the answer.";
  answer.textContent = "";
  try {
    const body = document.getElementById("body").value;
    const response = await fetch(event.submitter.value, { method: "POST", headers, body });
    if (!response.ok) verdict.textContent = `Refused, with status ${response.status}.`;
    const content = await response.json();
    const deaths = content.predictions ?? content.explanations;
    if (deaths) verdict.textContent = deaths.slice(0, 10).map((death) => `${death.id}: ${death.cause}`).join("; ");
    answer.textContent = JSON.stringify(content, null, 2);
  } catch {
    if (!verdict.textContent.startsWith("Refused")) verdict.textContent = "The service did not answer.";
  }
});
