// The source, with a cost in the margin of each line.

const COSTLIEST = 5;

// Each subject has a name, a few words on it, and measures to choose from. A measure has a name,
// and a list of lines, each with a value, that value as text, and perhaps a remark.
function costsView(report, subjectLabel, subjects) {
  const listings = new Map(report.files.map((file) => [file, new Listing(file)]));
  const about = quiet();
  const measures = html("span");
  const body = html("div", { class: "stack" });

  function show({ name, lines }) {
    const costly = lines.filter((line) => line.value > 0).sort((a, b) => b.value - a.value);
    const rows = new Map();
    for (const listing of listings.values()) listing.clear();
    for (const line of costly) {
      const bar = html(
        "span",
        { class: "bar", style: `--share: ${line.value / costly[0].value}` },
        line.text,
      );
      rows.set(line, listings.get(fileNamed(report, line.file))?.mark(line.line, "costly", bar));
    }
    const visit = (line) => {
      const row = rows.get(line);
      row.tabIndex = -1;
      row.focus({ preventScroll: true });
      row.scrollIntoView({ block: "center" });
    };
    const entry = (line) =>
      html(
        "li",
        {},
        html("button", { onclick: () => visit(line) }, lineName(report, line)),
        html(
          "span",
          {},
          html("b", {}, line.text),
          line.remark && ` · ${line.remark}`,
          html("code", {}, textOfLine(report, line)),
        ),
      );
    const top = costly.filter((line) => rows.get(line)).slice(0, COSTLIEST);
    const used = [...listings.values()].filter((listing, i) => i === 0 || listing.marked.size > 0);
    put(
      body,
      card(
        `The costliest lines: ${name}`,
        top.length ? html("ol", { class: "costliest" }, top.map(entry)) : "None has any.",
      ),
      used.map((listing) =>
        card(lastPart(listing.file.name), html("div", { class: "costs" }, listing.element)),
      ),
    );
  }

  function choose(number) {
    const subject = subjects[number];
    chooser.select.value = number;
    put(about, subject.about);
    const names = subject.measures.map(({ name }) => name);
    put(
      measures,
      names.length > 1 && menu("Show", names, (i) => show(subject.measures[i])).element,
    );
    show(subject.measures[0]);
  }

  const chooser = menu(
    subjectLabel,
    subjects.map(({ name }) => name),
    choose,
  );
  return {
    element: [html("div", { class: "row" }, chooser.element, measures, about), body],
    open: (number) => choose(subjects[number - 1] ? number - 1 : 0),
  };
}

function countsView(report) {
  const names = {
    sectors: "sectors",
    bank_conflicts: "bank conflicts",
    atomics: "atomics",
    barriers: "barriers",
  };
  const subjects = report.counts.map((kernel) => ({
    name: kernel.kernel,
    about: `Counted by the emulator, over ${kernel.launches === 1 ? "one launch" : `${commas(kernel.launches)} launches`}.`,
    measures: Object.entries(names).map(([field, name]) => ({
      name,
      lines: kernel.lines.map((line) => ({
        ...line,
        value: line[field],
        text: commas(line[field]),
        remark: field === "sectors" && `the fewest would be ${commas(line.fewest_sectors)}`,
      })),
    })),
  }));
  return costsView(report, "Kernel", subjects);
}

// These come as SVG. As images they can run nothing.
function picturesView(report) {
  const image = ({ kernel, picture }) =>
    html("img", {
      src: `data:image/svg+xml,${encodeURIComponent(picture)}`,
      alt: `Which thread of ${kernel} touches which address. The stepper tells the same in words.`,
    });
  const drawn = report.counts.filter(({ picture }) => picture);
  const cards = drawn.map((kernel) => card(`Who touches what in ${kernel.kernel}`, image(kernel)));
  return { element: html("div", { class: "columns" }, cards) };
}
