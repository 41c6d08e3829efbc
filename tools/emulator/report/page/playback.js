// A recorded block, and an order in which its warps may take their steps.
//
// The recorder gives each step as a list: its kind, its place, a mask of its lanes, and then
//   for "read", "write" and "atomic"    the array, the bytes of each access, the first offset, the
//                                       pattern of the others, whether it is in bulk, and the bank
//                                       conflicts or null
//   for "barrier", "signal" and "wait"  the object and its phase
//   for "call"                          the collective's name

const ACCESSES = ["read", "write", "atomic"];
const lanesIn = (mask) => range(32).filter((lane) => (mask >>> lane) & 1);

function decode(block, [kind, place, mask, ...rest]) {
  const step = { kind, mask, lines: block.places[place] };
  if (kind === "call") return { ...step, name: rest[0] };
  if (!ACCESSES.includes(kind)) return { ...step, object: rest[0], phase: rest[1] };
  const [array, size, first, pattern, inBulk, conflicts] = rest;
  const offsets = block.patterns[pattern].map((distance) => first + distance);
  return { ...step, array: block.arrays[array], size, offsets, inBulk, conflicts };
}

const meetingOf = (step) => `${step.object} ${step.phase}`;

class Playback {
  // With `together`, every warp that can takes a step at each moment. Without, one runs on until it
  // has to wait.
  constructor(block, together) {
    this.block = block;
    this.warps = block.warps.map(({ end, steps }) => ({
      end,
      steps: steps.map((step) => decode(block, step)),
    }));
    this.moments = []; // each has the number of every warp's step: -1 before its first
    this.openings = []; // the moments after which a barrier opens

    this.arrivals = new Map(); // for each meeting, the step at which each warp has arrived
    this.warps.forEach(({ steps }, warp) =>
      steps.forEach((step, number) => {
        if (step.kind !== "barrier" && step.kind !== "signal") return;
        if (!this.arrivals.has(meetingOf(step))) this.arrivals.set(meetingOf(step), []);
        this.arrivals.get(meetingOf(step))[warp] = number;
      }),
    );
    this.schedule(together);
  }

  schedule(together) {
    const all = range(this.warps.length);
    const opened = new Set();
    let at = all.map(() => -1);
    for (let running = 0; ; ) {
      const unfinished = all.filter((warp) => at[warp] < this.lastOf(warp));
      if (unfinished.length === 0) break;
      let moving = unfinished.filter((warp) => !this.mustWait(warp, at));
      if (moving.length === 0) moving = [unfinished[0]]; // a faulty kernel: show the rest anyway
      if (!together) {
        running = moving.find((warp) => warp >= running) ?? moving[0];
        moving = [running];
      }
      at = [...at];
      for (const warp of moving) {
        const step = this.warps[warp].steps[at[warp]++];
        const next = this.warps[warp].steps[at[warp]];
        const leaves =
          step?.kind === "wait" || (step?.kind === "barrier" && !this.joins(step, next));
        if (!leaves || opened.has(meetingOf(step))) continue;
        opened.add(meetingOf(step));
        this.openings.push(this.moments.length - 1);
      }
      this.moments.push(at);
    }
    if (this.moments.length === 0) this.moments.push(at);
  }

  // A warp that was stopped stays at its last step. Any other goes one further, to its end.
  lastOf(warp) {
    const { end, steps } = this.warps[warp];
    return end === "stopped" ? steps.length - 1 : steps.length;
  }

  // Lanes of one warp may come to a barrier by different ways, one after another.
  joins(step, next) {
    return next?.kind === "barrier" && next.phase === step.phase;
  }

  mustWait(warp, at) {
    const { steps } = this.warps[warp];
    const step = steps[at[warp]];
    if (step?.kind !== "barrier" && step?.kind !== "wait") return false;
    if (step.kind === "barrier" && this.joins(step, steps[at[warp] + 1])) return false;
    const arrivals = this.arrivals.get(meetingOf(step)) ?? [];
    // At __syncthreads(), a warp that never comes is waited for until it ends.
    const due = (other) => arrivals[other] ?? (step.kind === "barrier" ? this.lastOf(other) : -1);
    return at.some((number, other) => other !== warp && number < due(other));
  }

  stepAt(moment, warp) {
    return this.warps[warp].steps[this.moments[moment][warp]];
  }

  moves(moment, warp) {
    return this.moments[moment][warp] !== (this.moments[moment - 1]?.[warp] ?? -1);
  }

  momentOf(warp, number) {
    return this.moments.findIndex((at) => at[warp] === number);
  }
}
