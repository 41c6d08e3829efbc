// A map of one array: a square for each element that the block touches, lit when a warp does.

// On one sheet. A long loop goes on to the next.
const MOST_CELLS = { global: 2048, constant: 2048, shared: 16384 };
const MOST_COLUMNS = 136;
const MOST_ROWS = 34;
const LARGEST_GAP = 8; // of elements that are left out within a row

class Footprint {
  constructor(playback, array) {
    this.array = array;
    // Where the elements are structs, or of no known type, a square is 4 or 16 bytes.
    this.inBytes = !array.element || array.element > 16;
    this.unit = this.inBytes ? (array.bytes > 1024 ? 16 : 4) : array.element;
    this.row = this.inBytes ? 0 : array.row || this.guessRow(playback);
    this.sheets = [];
    playback.moments.forEach((_, moment) => {
      const touches = playback.warps.flatMap((_, warp) => {
        const step = playback.moves(moment, warp) && playback.stepAt(moment, warp);
        return step?.array === array ? [{ moment, warp, step }] : [];
      });
      if (touches.length === 0) return;
      const cells = touches.flatMap(({ step }) => this.cellsOf(step));
      let sheet = this.sheets.at(-1);
      if (
        !sheet ||
        (sheet.cells.size >= MOST_CELLS[array.space] &&
          cells.some((cell) => !sheet.cells.has(cell)))
      ) {
        this.sheets.push((sheet = { from: moment, cells: new Set(), touches: [] }));
      }
      for (const cell of cells) sheet.cells.add(cell);
      sheet.touches.push(...touches);
    });
  }

  // A flat array may hold a matrix. In a block of two dimensions, threadIdx.y then moves by a row.
  guessRow({ block, warps }) {
    const firstOffset = (thread) => {
      const step = warps[thread >> 5]?.steps.find(({ array }) => array === this.array);
      return step?.offsets[lanesIn(step.mask).indexOf(thread % 32)];
    };
    const distance = (firstOffset(block.size[0]) - firstOffset(0)) / this.unit;
    return Number.isInteger(distance) && distance >= 8 ? distance : 0;
  }

  cellsOf({ offsets, size }) {
    const count = Math.ceil(size / this.unit);
    return offsets.flatMap((offset) => range(count).map((i) => Math.floor(offset / this.unit) + i));
  }

  // A narrow matrix keeps its rows. Otherwise a row is a run of neighbours, so that a tile of a wide
  // matrix looks like one.
  layOut(sheet) {
    const cells = ascending(sheet.cells);
    const runs = [];
    for (const cell of cells) {
      if (cell - runs.at(-1)?.last <= LARGEST_GAP) runs.at(-1).last = cell;
      else runs.push({ first: cell, last: cell });
    }
    const longest = largest(runs.map(({ first, last }) => last - first + 1));
    const isTile = runs.length > 1 && longest <= MOST_COLUMNS;
    const columns = this.row <= MOST_COLUMNS && this.row;
    const widest = columns || (isTile ? longest : this.unit < 4 ? 64 : 32);

    sheet.rows = [];
    sheet.places = new Map();
    cells.forEach((cell, i) => {
      const isNear = columns || cell - cells[i - 1] <= LARGEST_GAP;
      const goesOn = isNear && cell - sheet.rows.at(-1) < widest;
      if (!goesOn) sheet.rows.push(columns ? Math.floor(cell / columns) * columns : cell);
      sheet.places.set(cell, [cell - sheet.rows.at(-1), sheet.rows.length - 1]);
    });
    sheet.columns = largest([...sheet.places.values()].map(([column]) => column)) + 1;
  }

  rowName(cell) {
    if (this.inBytes) return `${cell * this.unit} B`;
    return this.array.row ? `[${Math.floor(cell / this.row)}]` : `${cell}`;
  }

  // `blamed` are the offsets that a finding names.
  draw(moment, chosenWarp, blamed) {
    const sheet = this.sheets.findLast(({ from }) => from <= moment) ?? this.sheets[0];
    if (!sheet.places) this.layOut(sheet);

    const styles = new Map();
    let latest = sheet.touches[0];
    const sofar = sheet.touches.filter((touch) => touch.moment <= moment);
    const isChosen = (touch) => touch.moment === moment && touch.warp === chosenWarp;
    for (const touch of [...sofar, ...sofar.filter(isChosen)]) {
      const strength = isChosen(touch) ? "on" : touch.moment === moment ? "half" : "past";
      touch.cells ??= this.cellsOf(touch.step);
      for (const cell of touch.cells) styles.set(cell, `${strength} ${touch.step.kind}`);
      if (touch.warp === chosenWarp) latest = touch;
    }

    const rowInView = sheet.places.get(this.cellsOf(latest.step)[0])[1];
    const top = sheet.rows.length > MOST_ROWS ? rowInView - (rowInView % 32) : 0;
    const rows = sheet.rows.slice(top, top + MOST_ROWS);
    const pitch =
      sheet.columns > 36
        ? 4
        : rows.length > 16
          ? 7
          : sheet.columns > 16 || rows.length > 8
            ? 8
            : 12;
    const names = rows.map((cell) => this.rowName(cell));
    const left = 8 + 6 * largest(names.map((name) => name.length));
    const square = (cell, grow = 0) => {
      const [column, row] = sheet.places.get(cell) ?? [0, -1];
      if (row < top || row >= top + MOST_ROWS) return "";
      const side = pitch - 1 + 2 * grow;
      return box(left + column * pitch - grow, 3 + (row - top) * pitch - grow, side, side);
    };

    const byStyle = new Map();
    for (const cell of sheet.cells) {
      let style = styles.get(cell) ?? "empty";
      if (styles.has(cell) && isOutside(this.array, cell * this.unit)) style = "on fault";
      if (!byStyle.has(style)) byStyle.set(style, []);
      byStyle.get(style).push(square(cell));
    }
    const every = pitch < 7 ? 8 : 4;
    const isPart = rows.length < sheet.rows.length || this.sheets.length > 1;
    return html(
      "figure",
      {},
      html(
        "figcaption",
        {},
        html("code", {}, arrayName(this.array)),
        html("span", { class: "quiet" }, ` ${this.array.space}${isPart ? ", a part" : ""}`),
      ),
      drawing(
        left + sheet.columns * pitch,
        rows.length * pitch + 6,
        `The block touches ${counted(sheet.cells.size, "element")} here, and ${commas(styles.size)} so far`,
        [...byStyle].map(([style, squares]) => shape(style, squares)),
        names.map(
          (name, i) => i % every === 0 && label(left - 4, 6 + (i + 0.5) * pitch, name, "end"),
        ),
        shape(
          "ring",
          blamed.map((offset) => square(Math.floor(offset / this.unit), 2)),
        ),
      ),
    );
  }
}
