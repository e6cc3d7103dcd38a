// Gives commands a button that copies them.

/** @param {Element} code */
function copyButton(code) {
  const button = element("button", "copy", "Copy");
  button.setAttribute("aria-live", "polite");
  button.setAttribute("aria-description", code.textContent ?? "");
  button.addEventListener("blur", () => (button.textContent = "Copy"));
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent ?? "");
      button.textContent = "Copied";
    } catch {
      // A page that is served without TLS has no clipboard.
      getSelection()?.selectAllChildren(code);
      button.textContent = "Selected";
    }
  });
  return button;
}

for (const code of document.querySelectorAll(".command code")) code.after(copyButton(code));
