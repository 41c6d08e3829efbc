// The stepper's list of warps, and the source with each warp's line.

const ENDS = { ended: "has ended", cut: "is not recorded beyond here" };

// What a warp does at a moment: its step if it has one, a style, and a few words.
function stateOf(playback, moment, warp) {
  const step = playback.stepAt(moment, warp);
  if (!step) {
    if (playback.block.excerpt) return { style: "idle", deed: "is not recorded" };
    const begun = playback.moments[moment][warp] >= 0;
    return { style: "idle", deed: begun ? ENDS[playback.warps[warp].end] : "has not begun" };
  }
  return { step, style: step.kind, deed: deedOf(step), at: step.lines[0] };
}

class WarpList {
  constructor(report, onChoice) {
    this.report = report;
    this.onChoice = onChoice;
    this.element = html("div", {
      class: "warps",
      role: "listbox",
      tabindex: 0,
      "aria-label": "Warps",
      onkeydown: (event) => this.onKey(event),
    });
  }

  show(states, chosen) {
    this.chosen = chosen;
    const rows = states.map(({ step, style, deed, at }, warp) =>
      html(
        "div",
        {
          id: `warp-${warp}`,
          class: style,
          role: "option",
          "aria-selected": warp === chosen,
          onclick: () => this.onChoice(warp),
        },
        html("span", {}, `warp ${warp}`),
        svg(
          "svg",
          {
            class: "lanes",
            viewBox: "0 0 160 11",
            preserveAspectRatio: "none",
            role: "img",
            "aria-label": counted(lanesIn(step?.mask ?? 0).length, "lane"),
          },
          laneBoxes(step?.mask ?? 0, 5, 0, 11),
        ),
        html("span", { class: "place" }, at && `line ${at.line}`),
        html("span", { class: "deed" }, deed),
      ),
    );
    const scrolled = this.element.scrollTop;
    put(this.element, rows);
    this.element.scrollTop = scrolled;
    this.element.setAttribute("aria-activedescendant", `warp-${chosen}`);
    reveal(this.element, rows[chosen]);
  }

  onKey(event) {
    const last = this.element.children.length - 1;
    const warp = { ArrowUp: this.chosen - 1, ArrowDown: this.chosen + 1, Home: 0, End: last }[
      event.key
    ];
    if (warp === undefined) return;
    event.preventDefault();
    this.onChoice(Math.max(0, Math.min(warp, last)));
  }
}

class WarpsInSource {
  constructor(report) {
    this.listings = new Map();
    this.report = report;
    this.title = html("span");
    this.element = html("div", {
      class: "code",
      tabindex: 0,
      role: "region",
      "aria-label": "Source",
    });
    this.open(report.files[0]);
  }

  open(file) {
    if (this.listing?.file === file) return;
    if (!this.listings.has(file)) this.listings.set(file, new Listing(file));
    this.listing = this.listings.get(file);
    put(this.element, this.listing.element);
    put(this.title, lastPart(file.name));
  }

  // Each flag is a letter and its line.
  show(states, chosen, flags) {
    const current = states[chosen].at;
    this.open(fileNamed(this.report, current?.file) ?? this.listing.file);
    this.listing.clear();
    const isHere = (at) => at?.file === this.listing.file.name;
    const chip = (style, text) => html("span", { class: `chip ${style}` }, text);

    for (const [letter, at] of flags) {
      if (isHere(at)) this.listing.mark(at.line, "blamed", chip("fault", letter));
    }
    const lines = states.map(({ step }) => step?.lines.find(isHere)?.line);
    for (const line of new Set(lines.filter(Boolean))) {
      const warps = range(states.length).filter((warp) => lines[warp] === line);
      const style = states[warps.includes(chosen) ? chosen : warps[0]].style;
      this.listing.mark(line, "visited", chip(style, spans(warps)));
    }
    const row = isHere(current) && this.listing.mark(current.line, "current");
    if (row) reveal(this.element, row, 30);
  }
}
