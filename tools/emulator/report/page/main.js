// The views that a report has, and the way between them. The address names the present one, so the
// browser's Back button works.
//
// A view has an `element`. It may have open(...), which gets the rest of the address, and close(),
// draw() for a new width, and onKey(event).

function viewsOf(report) {
  const { profile } = report;
  const hasKernels = profile?.kernels.length > 0;
  const views = [
    ["launches", "Launches", hasKernels, launchesView],
    ["source", "Source", hasKernels, sourceView],
    ["roofline", "Roofline", hasKernels, rooflineView],
    ["timeline", "Timeline", profile?.timeline.length > 0, timelineView],
    ["findings", `Findings (${report.findings.length})`, report.findings.length > 0, findingsView],
    ["stepper", "Stepper", report.blocks.length > 0, () => new Stepper(report)],
    ["counts", "Counts", report.counts.length > 0, countsView],
    ["pictures", "Pictures", report.counts.some(({ picture }) => picture), picturesView],
  ];
  return views.filter(([, , present]) => present).map(([id, name, , make]) => ({ id, name, make }));
}

function start() {
  const report = JSON.parse(document.getElementById("data").textContent);
  const main = document.querySelector("main");
  const views = viewsOf(report);
  document.title = lastPart(report.files[0].name);
  put(document.querySelector("h1"), lastPart(report.files[0].name));
  put(document.getElementById("summary"), report.summary);
  main.className = "stack";
  const notes = report.notes.map(notice);
  const summary = html("summary", {}, `${counted(notes.length, "note")} on what is left out`);
  put(main, notes.length > 2 ? html("details", { class: "notes" }, summary, notes) : notes);
  for (const view of views) view.link = html("a", { href: `#${view.id}` }, view.name);
  put(
    document.querySelector("nav"),
    views.map(({ link }) => link),
  );
  if (views.length === 0) return main.append(html("p", {}, "The program launched no kernel."));

  const fault = report.findings.findIndex(({ marks }) => marks.length > 0);
  const home = fault >= 0 ? `stepper/finding/${fault + 1}` : views[0].id;
  let present;
  function navigate() {
    const [id, ...rest] = (location.hash.slice(1) || home).split("/");
    present?.made.close?.();
    present = views.find((view) => view.id === id) ?? views[0];
    if (!present.made) {
      present.made = present.make(report);
      const heading = html("h2", { class: "unseen" }, present.name);
      present.section = html(
        "section",
        { class: "stack", id: `view-${present.id}`, tabindex: -1 },
        heading,
        present.made.element,
      );
      main.append(present.section);
    }
    for (const view of views) {
      view.section?.toggleAttribute("hidden", view !== present);
      if (view === present) view.link.setAttribute("aria-current", "page");
      else view.link.removeAttribute("aria-current");
    }
    present.made.open?.(...rest);
  }
  navigate();
  addEventListener("hashchange", () => {
    const before = present;
    navigate();
    // A link within a view has just been hidden, and the keyboard needs a place to go on from.
    if (present === before) return;
    if (!document.activeElement.closest("nav")) present.section.focus({ preventScroll: true });
    scrollTo(0, 0);
  });
  addEventListener("resize", () => present.made.draw?.());
  addEventListener("keydown", (event) => present.made.onKey?.(event));
}
