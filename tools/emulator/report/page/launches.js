// Each kernel's predicted time, the bounds that lead to it, and its occupancy.

const digits = (number) => number.toLocaleString("en-US", { maximumSignificantDigits: 3 });
const percent = (share) => `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;

function scaled(number, units) {
  const power = Math.floor(Math.log10(Math.max(number, 1)) / 3);
  const step = Math.min(power, units.length - 1);
  return `${digits(number / 1000 ** step)}${units[step]}`;
}
const inTime = (ms) => scaled(ms * 1000, [" µs", " ms", " s"]);
const inBytes = (bytes) => scaled(bytes, [" B", " kB", " MB", " GB", " TB"]);
const inWords = (count) => scaled(count, ["", " thousand", " million", " billion", " trillion"]);

const predictedFor = ({ gpu }) => `Predicted for the ${gpu.name}, and not measured.`;
const shapeOf = (kernel) => `${triple(kernel.grid)} × ${triple(kernel.block)}`;
const kernelNames = ({ kernels }) => kernels.map((k, i) => `${i + 1}. ${k.kernel}, ${shapeOf(k)}`);
const meter = (share, style) =>
  html("span", { class: `meter ${style}`, style: `--share: ${share}` });

// A column whose title begins with # holds figures. One that begins with ~ is left out on a phone.
function table(titles, rows) {
  const styleOf = (title) =>
    `${title.includes("#") ? "figure" : ""} ${title.includes("~") ? "spare" : ""}`;
  const head = titles.map((title) =>
    html("th", { class: styleOf(title), scope: "col" }, title.replace(/[#~]/g, "")),
  );
  const row = (cells) =>
    html(
      "tr",
      {},
      cells.map((cell, i) => html("td", { class: styleOf(titles[i]) }, cell)),
    );
  return html(
    "table",
    {},
    html("thead", {}, html("tr", {}, head)),
    html("tbody", {}, rows.map(row)),
  );
}

function facts(pairs) {
  const entry = ([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value));
  return html("dl", { class: "facts" }, pairs.filter(Boolean).map(entry));
}

function boundsCard(kernel) {
  const bounds = kernel.bounds.filter(({ ms }) => ms > 0).sort((a, b) => b.ms - a.ms);
  const row = ({ name, ms }) => {
    const binds = name === kernel.bound;
    const title =
      name === "arithmetic" && kernel.busiest_pipe ? `${name} (${kernel.busiest_pipe})` : name;
    return [
      html(binds ? "b" : "span", {}, title),
      meter(ms / bounds[0].ms, binds ? "write" : "idle"),
      html(binds ? "b" : "span", { class: "figure" }, inTime(ms)),
    ];
  };
  return card(
    "Predicted bounds",
    quiet(
      "The time that each part of the GPU would need if nothing else held it up. The longest counts.",
    ),
    html("div", { class: "bounds" }, bounds.map(row)),
  );
}

// One SM's places for warps, with neighbouring blocks in different shades.
function drawSm(gpu, kernel) {
  const { theoretical, achieved } = kernel.occupancy;
  const warpsOfBlock = Math.ceil(volume(kernel.block) / 32);
  const [fit, used] = [theoretical, achieved].map((share) => Math.ceil(share * gpu.warps - 1e-6));
  const styleOf = (place) => {
    if (place >= used) return place < fit ? "unused" : "off";
    return Math.floor(place / warpsOfBlock) % 2 ? "half" : "on";
  };
  const square = (place) => box((place % 16) * 18 + 1, Math.floor(place / 16) * 18 + 1, 15, 15);
  const squares = range(gpu.warps).map((place) => shape(`read ${styleOf(place)}`, [square(place)]));
  const words = `${fit} of an SM's ${gpu.warps} places for warps can be filled`;
  return html(
    "div",
    { class: "row" },
    drawing(288, Math.ceil(gpu.warps / 16) * 18, words, squares),
    quiet(`${words}.`, used < fit && " On average, the outlined ones stay empty."),
  );
}

function occupancyCard(gpu, kernel) {
  const { occupancy } = kernel;
  const spills = occupancy.spilled_bytes > 0 ? `, ${occupancy.spilled_bytes} bytes spilled` : "";
  return card(
    "Predicted occupancy",
    drawSm(gpu, kernel),
    facts([
      ["theoretical", percent(occupancy.theoretical)],
      ["achieved", percent(occupancy.achieved)],
      ["limited by", occupancy.limiter],
      ["blocks on an SM", occupancy.blocks_per_sm],
      [`waves over ${gpu.sms} SMs`, digits(occupancy.waves)],
      [
        `registers${occupancy.registers_estimated ? ", estimated" : ", by ptxas"}`,
        occupancy.registers + spills,
      ],
      ["shared memory", `${commas(occupancy.shared_bytes)} B`],
    ]),
  );
}

function trafficCard(kernel) {
  const count = (name, value) => value > 0 && [name, inWords(value)];
  return card(
    "Predicted work of one launch",
    facts([
      ["DRAM traffic", inBytes(kernel.dram_bytes)],
      ["L2 traffic", inBytes(kernel.l2_bytes)],
      count("global requests", kernel.requests),
      count("sectors", kernel.sectors),
      count("fewest sectors", kernel.fewest_sectors),
      count("shared requests", kernel.shared_requests),
      count("bank conflicts", kernel.bank_conflicts),
      count("atomics", kernel.atomics),
      count("warp instructions", kernel.instructions),
      ["active lanes", `${digits(kernel.active_lanes)} of 32`],
      count("FLOPs", kernel.flops),
      count("tensor core FLOPs", kernel.tensor_flops),
    ]),
    quiet(`Scaled from a sample of ${counted(kernel.blocks_traced, "block")}.`),
  );
}

const timeOf = (kernel) => (kernel.cut_short ? "at least " : "") + inTime(kernel.ms);

function launchesView(report) {
  const { profile } = report;
  const longest = largest(profile.kernels.map(({ ms }) => ms));
  const overview = table(
    ["kernel", "~grid × block", "#~launches", "#predicted time", "~", "bound by"],
    profile.kernels.map((kernel, i) => [
      html("a", { href: `#launches/${i + 1}` }, kernel.kernel),
      shapeOf(kernel),
      commas(kernel.launches),
      timeOf(kernel),
      meter(kernel.ms / longest, "read"),
      kernel.bound,
    ]),
  );
  const details = html("div", { class: "stack" });

  function open(number) {
    const chosen = profile.kernels[number - 1] ? number - 1 : 0;
    const kernel = profile.kernels[chosen];
    const block = report.chosen.find((id) => report.blocks[id].kernel === kernel.kernel);
    [...overview.tBodies[0].rows].forEach((row, i) =>
      row.setAttribute("aria-current", i === chosen),
    );
    put(
      details,
      card(
        `${kernel.kernel}: ${timeOf(kernel)} predicted, bound by ${kernel.bound}`,
        html("p", {}, kernel.advice),
        html(
          "p",
          { class: "row" },
          html("a", { href: `#source/${chosen + 1}` }, "Its cost by line"),
          block !== undefined &&
            html("a", { href: `#stepper/block/${block}` }, "Step through a block"),
        ),
      ),
      kernel.depends_on_skipped_data &&
        notice(
          "Its addresses or branches depend on data that the profile skipped, so these figures may be wrong.",
        ),
      kernel.cut_short && notice("A loop was too long to follow to its end."),
      html("div", { class: "columns" }, boundsCard(kernel), occupancyCard(profile.gpu, kernel)),
      trafficCard(kernel),
    );
  }
  const scroller = html("div", { class: "card overview" }, overview);
  return { element: [scroller, details], open };
}

function sourceView(report) {
  const { profile } = report;
  const counts = {
    sectors: "predicted sectors",
    bank_conflicts: "predicted bank conflicts",
    instructions: "predicted warp instructions",
    atomics: "predicted atomics",
  };
  const subjects = profile.kernels.map((kernel, i) => {
    const time = (line) => ({
      ...line,
      value: line.share < 0.0005 ? 0 : line.share,
      text: percent(line.share),
      remark: `${inTime(line.share * kernel.ms)}, mostly for ${line.bound}`,
    });
    const count = (field) => (line) => ({
      ...line,
      value: line[field],
      text: scaled(line[field], ["", " k", " M", " G", " T"]),
      remark: field === "sectors" && `the fewest would be ${inWords(line.fewest_sectors)}`,
    });
    return {
      name: kernelNames(profile)[i],
      about: predictedFor(profile),
      measures: [
        { name: "share of the predicted time", lines: kernel.lines.map(time) },
        ...Object.entries(counts).map(([field, name]) => ({
          name,
          lines: kernel.lines.map(count(field)),
        })),
      ],
    };
  });
  return costsView(report, "Kernel", subjects);
}
