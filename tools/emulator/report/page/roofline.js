// Each kernel's predicted rate of arithmetic, under the roofs that memory and the SMs set.

const inRate = (perSecond) => scaled(perSecond / 1e9, [" GFLOP/s", " TFLOP/s", " PFLOP/s"]);

// Whole powers of ten around the values, and the place of a value between two pixels.
function logAxis(values, from, to) {
  const low = Math.floor(Math.log10(Math.min(...values)) - 0.1);
  const high = Math.ceil(Math.log10(Math.max(...values)) + 0.1);
  const at = (value) => from + ((Math.log10(value) - low) / (high - low)) * (to - from);
  return { at, ticks: range(high - low + 1).map((i) => 10 ** (low + i)) };
}

function drawRoofline(width, level, peaks, points) {
  const [left, top, right] = [52, 22, width - 12];
  const bottom = Math.min(400, Math.max(260, width * 0.6));
  const ridges = peaks.map((peak) => peak / level.rate);
  const x = logAxis(
    [...points.map((p) => p.intensity), ...ridges, ridges[0] / 30, ridges.at(-1) * 5],
    left,
    right,
  );
  const y = logAxis(
    [...points.map((p) => p.rate), ...peaks, x.ticks[0] * level.rate * 1.3],
    bottom,
    top,
  );
  const start = [left, y.at(x.ticks[0] * level.rate)];
  const ridge = [x.at(ridges.at(-1)), y.at(peaks.at(-1))];
  const slope = (Math.atan2(ridge[1] - start[1], ridge[0] - start[0]) * 180) / Math.PI;
  const along = start.map((from, i) => from + 0.06 * (ridge[i] - from));
  const sparse = Math.ceil((x.ticks.length * 45) / width);

  // Kernels that fall on one spot stand side by side, with a stem to their true place.
  const placed = [];
  const marker = ({ kernel, number, intensity, rate }) => {
    const [trueX, cy] = [x.at(intensity), y.at(rate)];
    const away = trueX > (left + right) / 2 ? -21 : 21;
    let cx = trueX;
    while (placed.some(([px, py]) => Math.hypot(px - cx, py - cy) < 14)) cx += away;
    placed.push([cx, cy]);
    const roof = y.at(Math.min(intensity * level.rate, kernel.peak_tflops * 1e12));
    return {
      stem: shape("wire read dashed", [`M${trueX} ${roof}V${cy}H${cx}`]),
      dot: [
        svg("circle", { class: "on read", cx, cy, r: 9.5 }),
        svg("text", { class: "numeral", x: cx, y: cy + 4 }, number),
      ],
    };
  };
  const nameOf = (peak) => {
    const kernel = points.find(({ kernel }) => kernel.peak_tflops * 1e12 === peak)?.kernel;
    return (kernel?.tensor_flops > kernel?.flops ? "tensor cores, " : "") + inRate(peak);
  };
  const markers = points.map(marker);
  return drawing(
    width,
    bottom + 40,
    "The predicted roofline. The table below has its figures.",
    shape("area", [`M${start}L${ridge}H${right}V${bottom}H${left}z`]),
    shape(
      "grid",
      x.ticks.map((tick) => `M${x.at(tick)} ${top}V${bottom}`),
    ),
    shape(
      "grid",
      y.ticks.map((tick) => `M${left} ${y.at(tick)}H${right}`),
    ),
    x.ticks.map(
      (tick, i) => i % sparse === 0 && label(x.at(tick), bottom + 15, digits(tick), "middle"),
    ),
    y.ticks.map((tick) => label(left - 6, y.at(tick) + 4, digits(tick / 1e12), "end")),
    label(
      (left + right) / 2,
      bottom + 34,
      `FLOPs for each byte of ${level.name} traffic`,
      "middle",
    ),
    label(0, 10, "predicted TFLOP/s"),
    shape("roof", [
      `M${start}L${ridge}`,
      ...peaks.map((peak, i) => `M${x.at(ridges[i])} ${y.at(peak)}H${right}`),
    ]),
    peaks.map((peak) => label(right - 4, y.at(peak) - 5, nameOf(peak), "end")),
    svg(
      "text",
      { transform: `translate(${along}) rotate(${slope})`, y: -6 },
      `${level.name}, ${inBytes(level.rate)}/s`,
    ),
    markers.map(({ stem }) => stem),
    markers.map(({ dot }) => dot),
  );
}

function rooflineView({ profile }) {
  const { gpu, kernels } = profile;
  const levels = [
    { name: "DRAM", field: "dram_bytes", rate: gpu.dram_gb_s * 1e9 },
    { name: "L2", field: "l2_bytes", rate: gpu.l2_gb_s * 1e9 },
  ];
  const flopsOf = (kernel) => kernel.flops + kernel.tensor_flops;
  const busy = kernels.filter((kernel) => flopsOf(kernel) > 0 && kernel.peak_tflops > 0);
  const roofs = busy.length ? busy.map((kernel) => kernel.peak_tflops) : [gpu.fp32_tflops];
  const peaks = ascending(new Set(roofs.map((tflops) => tflops * 1e12)));

  const plot = html("div");
  const figures = html("div", { class: "card" });
  const chooser = menu(
    "Bytes from",
    levels.map(({ name }) => name),
    draw,
  );
  if (busy.some((kernel) => kernel.dram_bytes === 0)) chooser.select.value = 1;

  function draw() {
    const level = levels[chooser.select.value];
    const all = kernels.map((kernel, i) => ({
      kernel,
      number: i + 1,
      intensity: flopsOf(kernel) / kernel[level.field],
      rate: flopsOf(kernel) / (kernel.ms / 1000),
    }));
    const isDrawn = ({ kernel }) => busy.includes(kernel) && kernel[level.field] > 0;
    const row = (point) => {
      const { kernel, number, intensity, rate } = point;
      const name = html("a", { href: `#launches/${number}` }, `${number}. ${kernel.kernel}`);
      if (!busy.includes(kernel)) return [name, "no FLOPs", "", ""];
      const roof = Math.min(intensity * level.rate, kernel.peak_tflops * 1e12);
      return [
        name,
        isDrawn(point) ? digits(intensity) : "no bytes",
        inRate(rate),
        percent(rate / roof),
      ];
    };
    put(plot, drawRoofline(plot.clientWidth, level, peaks, all.filter(isDrawn)));
    put(
      figures,
      table(["kernel", "#FLOPs a byte", "#predicted rate", "#~of its roof"], all.map(row)),
    );
  }

  const element = [
    html("div", { class: "row" }, chooser.element, quiet(predictedFor(profile))),
    html(
      "div",
      { class: "columns" },
      card("Predicted roofline", plot),
      html(
        "div",
        { class: "stack" },
        figures,
        quiet(
          "No kernel gets above the roof. Under its slope, memory sets the limit: move fewer bytes. ",
          "Under its flat part, arithmetic does. A kernel far below the roof is held up by ",
          "something else, which its bounds name.",
        ),
      ),
    ),
  ];
  return { element, open: draw, draw };
}
