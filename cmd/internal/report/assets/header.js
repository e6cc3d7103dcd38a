// The top of every page: the button for the theme, and the age of the index.

const THEME_KEY = "hist-theme";

/**
 * Reads or writes the browser's storage. A sandboxed page has none, and then only forgets.
 * @param {(storage: Storage) => string | null | void} use
 */
function withStorage(use) {
  try {
    return use(localStorage) ?? undefined;
  } catch {
    return undefined;
  }
}

function setUpTheme() {
  const button = byId("theme"), root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const ofSystem = () => (system.matches ? "dark" : "light");
  const other = () => ((root.dataset.theme ?? ofSystem()) === "dark" ? "light" : "dark");
  const label = () => (button.textContent = other() === "dark" ? "Dark" : "Light");
  const kept = withStorage((storage) => storage.getItem(THEME_KEY));
  if (kept) root.dataset.theme = kept;
  button.addEventListener("click", () => {
    const theme = other();
    root.dataset.theme = theme;
    // Whoever goes back to the system's theme follows the system again.
    withStorage((storage) => (theme === ofSystem() ? storage.removeItem(THEME_KEY) : storage.setItem(THEME_KEY, theme)));
    label();
  });
  system.addEventListener("change", label);
  label();
  button.hidden = false;
}

function showAge() {
  const time = document.querySelector("time");
  if (!time) return;
  const minutes = Math.floor((Date.now() - Date.parse(time.dateTime)) / 60_000);
  const age = minutes < 120 ? counted(minutes, "minute") : minutes < 48 * 60 ? counted(Math.floor(minutes / 60), "hour") : counted(Math.floor(minutes / 1440), "day");
  if (minutes > 0) time.after(` (${age} ago)`);
}

setUpTheme();
showAge();
