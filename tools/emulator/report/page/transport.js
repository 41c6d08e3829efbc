// The stepper's buttons, slider and keys. They only ever choose a moment.

class Transport {
  constructor(onMove) {
    this.onMove = onMove;
    this.slider = html("input", {
      type: "range",
      min: 0,
      "aria-label": "Step of the block",
      oninput: () => this.jump(Number(this.slider.value)),
    });
    this.marks = html("div", { "aria-hidden": true });
    this.count = html("span", { class: "count" });
    this.player = html("button", { class: "primary", onclick: () => this.toggle() }, "Play");
    const button = (text, name, keys, onclick) =>
      html("button", { "aria-label": name, "aria-keyshortcuts": keys, onclick }, text);
    this.element = html(
      "div",
      { class: "card transport", role: "group", "aria-label": "Playback" },
      button("« Barrier", "Previous barrier", "Shift+ArrowLeft", () => this.toBarrier(-1)),
      button("‹ Back", "Back", "ArrowLeft", () => this.jump(this.moment - 1)),
      this.player,
      button("Next ›", "Next", "ArrowRight", () => this.jump(this.moment + 1)),
      button("Barrier »", "Next barrier", "Shift+ArrowRight", () => this.toBarrier(1)),
      html("div", { class: "track" }, this.slider, this.marks),
      this.count,
    );
  }

  // Each flag is a letter and its moment.
  load(playback, flags) {
    this.pause();
    this.last = this.slider.max = playback.moments.length - 1;
    this.openings = playback.openings;
    const at = (moment) => ({ style: `left: ${(100 * moment) / (this.last || 1)}%` });
    put(
      this.marks,
      this.openings.map((moment) => html("i", at(moment))),
      flags.map(([letter, moment]) => html("b", at(moment), letter)),
    );
  }

  show(moment) {
    this.moment = this.slider.value = Math.max(0, Math.min(moment, this.last));
    const text = `Step ${commas(this.moment + 1)} of ${commas(this.last + 1)}`;
    this.slider.setAttribute("aria-valuetext", text);
    put(this.count, text);
    this.onMove(this.moment, this.timer !== undefined);
  }

  jump(moment) {
    this.pause();
    this.show(moment);
  }

  toBarrier(direction) {
    const next = this.openings.find((moment) => moment > this.moment) ?? this.last;
    const previous = this.openings.findLast((moment) => moment < this.moment) ?? 0;
    this.jump(direction > 0 ? next : previous);
  }

  toggle() {
    if (this.timer !== undefined) return this.pause();
    const advance = (moment) => {
      this.show(moment);
      if (this.moment === this.last) this.pause();
    };
    this.timer = setInterval(() => advance(this.moment + 1), this.last > 150 ? 150 : 600);
    put(this.player, "Pause");
    advance(this.moment === this.last ? 0 : this.moment + 1);
  }

  pause() {
    clearInterval(this.timer);
    this.timer = undefined;
    put(this.player, "Play");
  }

  onKey(event) {
    const direction = directionOf(event);
    if (!direction) return;
    if (event.shiftKey) this.toBarrier(direction);
    else this.jump(this.moment + direction);
  }
}
