// Light or dark: the system's choice, until the button makes another.
// This is not a module, since it has to run before the first paint.
{
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const systemTheme = () => (system.matches ? "dark" : "light");
  const otherTheme = () => ((root.dataset.theme || systemTheme()) === "dark" ? "light" : "dark");
  try {
    root.dataset.theme = localStorage.getItem("neap.theme") ?? "";
  } catch {
    // Storage is turned off, so a choice lasts as long as the page.
  }

  addEventListener("DOMContentLoaded", () => {
    const button = document.getElementById("theme");
    const label = () => {
      button.textContent = otherTheme() === "dark" ? "Dark" : "Light";
      button.setAttribute("aria-label", `${button.textContent} theme`);
    };
    button.addEventListener("click", () => {
      root.dataset.theme = otherTheme() === systemTheme() ? "" : otherTheme();
      label();
      try {
        localStorage.setItem("neap.theme", root.dataset.theme);
      } catch {
        // As above.
      }
    });
    system.addEventListener("change", label);
    label();
  });
}
