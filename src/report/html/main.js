// Puts the page together. A page is {title, summary, sections, ready}.

const PAGES = {run: runPage, bench: benchPage, tune: tunePage, compare: comparePage, study: studyPage};

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  dispatchEvent(new Event("theme"));
}

function main() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  system.addEventListener("change", () => setTheme(system.matches));
  setTheme(system.matches);

  const data = JSON.parse(document.getElementById("data").textContent);
  const page = PAGES[data.command](data);
  const sections = page.sections.filter(Boolean);
  if (data.command !== "run") {
    sections.push(notesSection(data.report.notes ?? []),
      el("details", el("summary", "The text report"), el("pre.card.padded", data.text)));
  }
  const links = sections.filter((each) => each.id).map((each) =>
    el("a", {href: `#${each.id}`}, each.id.replace("-", " ")));
  const flip = () => setTheme(document.documentElement.dataset.theme !== "dark");
  document.title = visible(`kerntime: ${page.title}`);
  const brand = el("span.brand", data.command === "run" ? "kerntime" : `kerntime ${data.command}`);
  const theme = button("◐", flip, {id: "theme", "aria-label": "Switch between light and dark", title: "Light or dark"});
  const heading = el("div", el("h1", brand, el("code", page.title)), el("p.summary", page.summary));
  document.body.append(el("header.top", heading, theme), el("nav", links), el("main", sections));
  page.ready?.();
}

main();
