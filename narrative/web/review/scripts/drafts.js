// Unsaved decisions, kept in this browser until they are saved or their reviewer signs out.
// A draft holds a cause, a rating, a comment and `seen`: how many decisions came before it.

const signOut = document.getElementById("sign-out");
const prefix = `review-${signOut.dataset.draftKey}-`;

// A browser may forbid storage. The page must still work, only without drafts.
function withStorage(action) {
  try {
    return action(localStorage);
  } catch {
    return null;
  }
}

export function readDraft(death) {
  return withStorage((storage) => JSON.parse(storage.getItem(prefix + death)));
}

export function writeDraft(death, draft) {
  withStorage((storage) => storage.setItem(prefix + death, JSON.stringify(draft)));
}

export function dropDraft(death) {
  withStorage((storage) => storage.removeItem(prefix + death));
}

signOut.addEventListener("submit", () => {
  withStorage((storage) => {
    for (const key of Object.keys(storage)) {
      if (key.startsWith(prefix)) storage.removeItem(key);
    }
  });
});

// Wherever a page mentions a saved decision, that decision ends the drafts that came before it.
for (const mention of document.querySelectorAll("[data-revision]")) {
  const { death, revision } = mention.dataset;
  const draft = readDraft(death);
  if (draft && draft.seen < Number(revision)) dropDraft(death);
  else if (draft) mention.querySelector(".unsaved")?.removeAttribute("hidden");
}
