// Plays one block forward and back. A finding opens at the steps that it speaks of.

const MOST_MAPS = 8;
const LETTERS = "ABC";

function blockName(block) {
  const name = `Launch ${block.launch}: ${block.kernel}, block ${triple(block.index)}`;
  return block.excerpt ? `${name}, one step` : name;
}

function limitsOf(block) {
  const some = (end) => block.warps.some((warp) => warp.end === end);
  if (block.excerpt) {
    return (
      "Only this step is shown: the recording of its block was cut before it, or was not kept. " +
      `--launch ${block.launch} --block ${block.index.join(",")} records that block from its start.`
    );
  }
  if (some("cut"))
    return "This block runs for long, so the recording is cut: it shows how the block begins.";
  return (
    some("stopped") &&
    "The kernel was stopped in this block. Threads that had not had their turn are missing."
  );
}

class Stepper {
  constructor(report) {
    this.report = report;
    this.marks = [];
    this.blocks = menu("Block", report.blocks.map(blockName), (id) => this.load(id));
    this.orders = menu("Order", ["warps side by side", "one warp runs ahead"], () =>
      this.reorder(),
    );
    this.transport = new Transport((moment, playing) => this.onMove(moment, playing));
    this.source = new WarpsInSource(report);
    this.warpList = new WarpList(report, (warp) => this.choose(warp));

    this.finding = html("div", { class: "card stack finding" });
    this.shape = quiet();
    this.limits = notice();
    this.caption = html("p", { class: "caption" });
    this.request = html("div", { class: "request" });
    this.laneList = html("ul", { class: "lane-list" });
    this.maps = html("div", { class: "maps" });
    this.step = card(
      "The chosen warp",
      this.caption,
      this.request,
      html("details", {}, html("summary", {}, "Each lane's element"), this.laneList),
    );

    const legend = html(
      "p",
      { class: "row quiet" },
      key("read", "read"),
      key("write", "written"),
      key("atomic", "atomic"),
      "Strong: the chosen warp. Pale: earlier.",
    );
    const keys = (...names) => names.map((name) => [html("kbd", {}, name), " "]);
    this.element = [
      this.finding,
      html("div", { class: "row" }, this.blocks.element, this.orders.element, this.shape),
      this.limits,
      this.transport.element,
      html(
        "div",
        { class: "columns" },
        html(
          "div",
          { class: "stack" },
          card(this.source.title, this.source.element),
          card("Warps and their active lanes", this.warpList.element),
        ),
        html(
          "div",
          { class: "stack" },
          this.step,
          card("What the block touches", legend, this.maps),
        ),
      ),
      quiet(
        keys("←", "→"),
        "take a step, and with ",
        keys("Shift"),
        "go to a barrier. In the list, ",
        keys("↑", "↓"),
        "choose a warp. This was recorded by the emulator. A GPU keeps no order ",
        "between warps but that of the barriers.",
      ),
    ];
  }

  // The address may name a finding, as in #stepper/finding/2, or a block, as in #stepper/block/0.
  open(kind, number) {
    const finding = kind === "finding" ? this.report.findings[number - 1] : undefined;
    this.marks = (finding?.marks ?? []).slice(0, LETTERS.length);
    this.finding.hidden = this.marks.length === 0;
    if (this.finding.hidden) {
      const named = kind === "block" && this.report.blocks[number];
      return this.load(named ? named.id : (this.report.chosen[0] ?? 0));
    }
    this.witnesses = this.marks.map((mark, i) => {
      const at = this.lineOf(mark);
      return html(
        "button",
        { class: "witness", onclick: () => this.goTo(mark) },
        html("span", { class: "chip fault" }, LETTERS[i]),
        html("span", {}, mark.what),
        at && html("code", {}, `${lineName(this.report, at)}: ${textOfLine(this.report, at)}`),
      );
    });
    put(
      this.finding,
      html("h3", {}, titleOf(finding)),
      html("div", { class: "columns" }, this.witnesses),
      quiet(finding.explanation),
    );
    this.playback = undefined;
    this.goTo(this.marks[0]);
  }

  close() {
    this.transport.pause();
  }

  onKey(event) {
    this.transport.onKey(event);
  }

  lineOf(mark) {
    const block = this.report.blocks[mark.block];
    return decode(block, block.warps[mark.thread >> 5].steps[mark.step]).lines[0];
  }

  momentOf(mark) {
    return this.playback.momentOf(mark.thread >> 5, mark.step);
  }

  // `locate` gives the moment to show, once there is a playback.
  load(id, warp = 0, locate = () => 0) {
    const block = this.report.blocks[id];
    this.blocks.select.value = id;
    this.playback = new Playback(block, this.orders.select.value === "0");
    const used = new Set(
      this.playback.warps.flatMap(({ steps }) => steps.map((step) => step.array)),
    );
    this.footprints = block.arrays
      .filter((array) => used.has(array))
      .map((array) => new Footprint(this.playback, array));

    put(
      this.shape,
      `A grid of ${triple(block.grid)} blocks, each of ${triple(block.size)} threads`,
    );
    put(this.limits, limitsOf(block));
    this.limits.hidden = !limitsOf(block);
    const flags = this.marks.flatMap((mark, i) =>
      mark.block === id ? [[LETTERS[i], this.momentOf(mark)]] : [],
    );
    this.transport.load(this.playback, flags);
    this.warp = warp;
    this.transport.show(locate());
  }

  goTo(mark) {
    if (this.playback?.block.id !== mark.block) this.load(mark.block);
    this.transport.jump(this.momentOf(mark));
    this.choose(mark.thread >> 5);
  }

  // The chosen warp stays at its step.
  reorder() {
    const { warp } = this;
    const number = this.playback.moments[this.moment][warp];
    this.load(this.playback.block.id, warp, () => this.playback.momentOf(warp, number));
  }

  choose(warp) {
    this.warp = warp;
    this.draw();
  }

  // Where only one warp moves, that is the one to look at.
  onMove(moment, playing) {
    this.moment = moment;
    const moving = range(this.playback.warps.length).filter((warp) =>
      this.playback.moves(moment, warp),
    );
    if (this.orders.select.value === "1" && moving.length === 1) this.warp = moving[0];
    this.caption.setAttribute("aria-live", playing ? "off" : "polite");
    this.draw();
  }

  draw() {
    const { playback, moment, warp } = this;
    const states = playback.warps.map((_, each) => stateOf(playback, moment, each));
    this.warpList.show(states, warp);
    this.source.show(
      states,
      warp,
      this.marks.map((mark, i) => [LETTERS[i], this.lineOf(mark)]),
    );

    const isNow = (mark) =>
      mark.block === playback.block.id &&
      mark.thread >> 5 === warp &&
      mark.step === playback.moments[moment][warp];
    this.marks.forEach((mark, i) => this.witnesses[i].setAttribute("aria-pressed", isNow(mark)));

    const { step, style, deed } = states[warp];
    const lanes =
      step &&
      `${step.mask === 0xffffffff ? "all 32 lanes" : counted(lanesIn(step.mask).length, "lane")}`;
    const lines = step?.lines.map((at) => lineName(this.report, at)).join(", called from ");
    this.step.className = `card ${style}`;
    put(
      this.caption,
      html("b", {}, `Warp ${warp} ${deed}`),
      step && [lines && `, at ${lines}`, !step.inBulk && `, with ${lanes}`],
      ". ",
      step?.array && costOf(step),
      this.waitsOf(states),
    );
    const blamedLanes = this.marks.filter(isNow).map((mark) => mark.thread % 32);
    put(this.request, drawRequest(step, this.request.clientWidth, blamedLanes));
    put(this.laneList, listLanes(step));
    this.drawMaps(step);
  }

  waitsOf(states) {
    const { step } = states[this.warp];
    if (step?.kind !== "barrier" && step?.kind !== "wait") return "";
    if (!this.playback.mustWait(this.warp, this.playback.moments[this.moment])) {
      const isLast =
        this.playback.moments[this.moment][this.warp] === this.playback.lastOf(this.warp);
      return isLast ? "It never goes on." : "It may go on.";
    }
    if (step.kind === "wait") return "Not all that it waits for have arrived.";
    const here = states.filter(
      (state) => state.step?.kind === "barrier" && state.step.phase === step.phase,
    );
    return `${here.length} of ${states.length} warps ${here.length === 1 ? "is" : "are"} here so far.`;
  }

  drawMaps(step) {
    const blamedIn = (array) =>
      this.marks.flatMap((mark) => {
        if (mark.block !== this.playback.block.id) return [];
        return this.playback.warps[mark.thread >> 5].steps[mark.step].array === array
          ? [mark.offset]
          : [];
      });
    const shown = this.footprints.filter(({ array }, i) => i < MOST_MAPS || array === step?.array);
    put(
      this.maps,
      shown.map((footprint) => footprint.draw(this.moment, this.warp, blamedIn(footprint.array))),
      shown.length === 0 && quiet("It touches no memory but its threads' own."),
    );
  }
}
