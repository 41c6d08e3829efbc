// One step of one warp, in words and as a drawing: from its lanes to the sectors or banks.

const SECTOR = 32;
const BANKS = 32;
const WORD = 4;
const MOST_SECTORS = 64; // that are drawn
const VERBS = { read: "reads", write: "writes", atomic: "atomically updates" };

const arrayName = (array) => array.name || "a buffer";
const isOutside = (array, offset) => offset < 0 || offset >= array.bytes;

function elementName(array, offset) {
  if (!array.name || !array.element) {
    return offset === 0 && array.bytes <= 8
      ? arrayName(array)
      : `byte ${offset} of ${arrayName(array)}`;
  }
  const index = Math.floor(offset / array.element);
  if (!array.row || index < 0) return `${array.name}[${index}]`;
  return `${array.name}[${Math.floor(index / array.row)}][${index % array.row}]`;
}

// The sectors or words that the access at this offset lies in.
function piecesOf(step, offset, bytes) {
  const first = Math.floor((step.array.skew + offset) / bytes);
  const last = Math.floor((step.array.skew + offset + step.size - 1) / bytes);
  return range(last - first + 1).map((i) => first + i);
}

const allPieces = (step, bytes) =>
  ascending(new Set(step.offsets.flatMap((offset) => piecesOf(step, offset, bytes))));
const bankOf = (word) => ((word % BANKS) + BANKS) % BANKS;

function deedOf(step) {
  switch (step.kind) {
    case "line":
      return "computes";
    case "call":
      return `takes part in ${step.name.includes("_") ? "" : "a "}${step.name}`;
    case "barrier":
      return "waits at __syncthreads()";
    case "signal":
      return "arrives at a barrier";
    case "wait":
      return "waits at a barrier";
    case "fault":
      return "gets no further";
  }
  const offsets = ascending(step.offsets);
  const end = offsets.at(-1) + (step.array.element || step.inBulk ? step.size - 1 : 0);
  const [first, last] = [offsets[0], end].map((offset) => elementName(step.array, offset));
  return `${VERBS[step.kind]} ${first}${last === first ? "" : ` to ${last}`}`;
}

function costOf(step) {
  const { array, offsets, size } = step;
  if (offsets.some((offset) => isOutside(array, offset + size - 1) || offset < 0)) {
    return `Not all of that lies within ${arrayName(array)}.`;
  }
  const different = new Set(offsets).size;
  const bulk = step.inBulk ? `In bulk, ${counted(offsets.length * size, "byte")}. ` : "";
  if (array.space === "constant") return "Constant memory has a cache of its own.";
  if (array.space === "shared") {
    if (step.conflicts === null) return `${bulk}Shared memory.`;
    if (step.conflicts > 0) {
      return `Shared memory, ${counted(step.conflicts, "bank conflict")}: each is one more pass.`;
    }
    const shares = step.kind === "read" && different < offsets.length;
    return `Shared memory, no bank conflict.${shares ? " Lanes that ask for one word share it." : ""}`;
  }
  const sectors = allPieces(step, SECTOR).length;
  const fewest = Math.ceil((different * size) / SECTOR);
  const verdict = sectors > fewest ? `where ${fewest} would do` : "the fewest possible";
  return `${bulk}Global memory, ${counted(sectors, "sector")}: ${verdict}.`;
}

const LANES_TOP = 14;
const LANES_BOTTOM = 28;
const TARGET_TOP = 76;

// Both of these return their shapes, and the place at which each access arrives.
function drawSectors(step, width) {
  const sectors = allPieces(step, SECTOR).slice(0, MOST_SECTORS);
  const pitch = Math.min(width / sectors.length, 170);
  const margin = (width - pitch * sectors.length) / 2;
  const gap = Math.min(6, pitch / 5);
  const perByte = (pitch - gap) / SECTOR;
  const left = (sector) => margin + sectors.indexOf(sector) * pitch + gap / 2;

  const used = [];
  const arrivals = step.offsets.map((offset) => {
    const start = step.array.skew + offset;
    const middles = piecesOf(step, offset, SECTOR)
      .filter((sector) => sectors.includes(sector))
      .map((sector) => {
        const from = Math.max(start - sector * SECTOR, 0);
        const length = (Math.min(start + step.size - sector * SECTOR, SECTOR) - from) * perByte;
        const x = left(sector) + from * perByte;
        used.push(box(x, TARGET_TOP, length > 4 ? length - 1 : length, 22));
        return x + length / 2;
      });
    return middles[0];
  });

  const names = sectors.map((sector) => elementName(step.array, sector * SECTOR - step.array.skew));
  const room = 6.5 * largest(names.map((name) => name.length)) + 12;
  const every = Math.ceil(room / pitch);
  const fits = (sector, i) => i % every === 0 && left(sector) + room - 12 <= width;
  const shapes = [
    shape(
      "off",
      sectors.map((sector) => box(left(sector), TARGET_TOP, pitch - gap, 22)),
    ),
    shape("on", used),
    sectors.map((sector, i) => fits(sector, i) && label(left(sector), TARGET_TOP + 36, names[i])),
    label(0, TARGET_TOP + 53, "A sector is 32 bytes and moves whole. Grey is wasted."),
  ];
  return { shapes, arrivals };
}

function drawBanks(step, width) {
  const pitch = width / BANKS;
  const queues = range(BANKS).map(() => 0);
  for (const word of allPieces(step, WORD)) ++queues[bankOf(word)];
  const height = Math.min(13, 26 / largest(queues));
  const words = queues.flatMap((length, bank) =>
    range(length).map((i) =>
      box(bank * pitch + 1, TARGET_TOP + i * height, pitch - 2, height > 2 ? height - 1 : height),
    ),
  );
  const shapes = [
    shape(
      "empty",
      range(BANKS).map((bank) => box(bank * pitch + 1, TARGET_TOP, pitch - 2, 26)),
    ),
    shape("on", words),
    queues.map(
      (length, bank) =>
        length > 1 && label((bank + 0.5) * pitch, TARGET_TOP + 38, length, "middle"),
    ),
    label(0, TARGET_TOP + 53, "32 banks. Each serves one of its words in a pass."),
  ];
  const middle = (offset) => (bankOf(piecesOf(step, offset, WORD)[0]) + 0.5) * pitch;
  return { shapes, arrivals: step.offsets.map(middle) };
}

function laneBoxes(mask, pitch, top, height) {
  const at = (lane) => box(lane * pitch + pitch / 10, top, pitch * 0.8, height);
  return [shape("off", lanesIn(~mask).map(at)), shape("on", lanesIn(mask).map(at))];
}

// `blamed` are the lanes that a finding names.
function drawRequest(step, width, blamed) {
  const pitch = width / 32;
  const lanes = lanesIn(step?.mask ?? 0);
  const target =
    step?.array && (step.array.space === "shared" ? drawBanks : drawSectors)(step, width);
  const wire = (lane) => {
    const [from, to] = [(lane + 0.5) * pitch, target?.arrivals[lanes.indexOf(lane)]];
    if (to === undefined || step.inBulk) return "";
    const bend = (LANES_BOTTOM + TARGET_TOP) / 2;
    return `M${from} ${LANES_BOTTOM}C${from} ${bend} ${to} ${bend} ${to} ${TARGET_TOP}`;
  };
  return drawing(
    width,
    132,
    lanes.length ? `Active lanes: ${spans(lanes)}` : "No lane is active",
    label(0, 9, "lane 0"),
    [8, 16, 24, 31].map((lane) => label((lane + 0.5) * pitch, 9, lane, "middle")),
    laneBoxes(step?.mask ?? 0, pitch, LANES_TOP, LANES_BOTTOM - LANES_TOP),
    target?.shapes,
    shape("wire", lanes.map(wire)),
    shape(
      "ring",
      blamed.map((lane) => box(lane * pitch, LANES_TOP - 2, pitch, 18) + wire(lane)),
    ),
  );
}

// The drawing as text.
function listLanes(step) {
  if (!step?.array || step.inBulk) return [html("li", {}, "No lane has an address of its own.")];
  const sectors = allPieces(step, SECTOR);
  return lanesIn(step.mask).map((lane, i) => {
    const offset = step.offsets[i];
    const where =
      step.array.space === "shared"
        ? `bank ${bankOf(piecesOf(step, offset, WORD)[0])}`
        : `sector ${sectors.indexOf(piecesOf(step, offset, SECTOR)[0]) + 1}`;
    return html("li", {}, `${lane}: ${elementName(step.array, offset)}, ${where}`);
  });
}
