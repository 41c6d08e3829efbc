// The predicted order of kernels and copies in time, with a row for each stream.

const ACTIVITIES = {
  kernel: { style: "read", name: "kernel" },
  copy_to_gpu: { style: "write", name: "copy to the GPU" },
  copy_to_host: { style: "signal", name: "copy to the host" },
  copy_on_gpu: { style: "idle", name: "copy on the GPU" },
  fill: { style: "idle", name: "fill" },
  library: { style: "atomic", name: "library's call" },
};

// Round values from `from` to `to`, about `count` of them.
function roundTicks(from, to, count) {
  const rough = (to - from) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => power * factor >= rough);
  const first = Math.ceil(from / step);
  return range(Math.floor(to / step) - first + 1).map((i) => (first + i) * step);
}

function drawTimeline(width, activities, chosen, [from, to], onChoice) {
  const [left, rowHeight] = [58, 44];
  const streams = ascending(new Set(activities.map(({ stream }) => stream)));
  const bottom = streams.length * rowHeight + 6;
  const at = (ms) =>
    left + ((Math.min(Math.max(ms, from), to) - from) / (to - from)) * (width - left);
  const topOf = (stream) => 8 + streams.indexOf(stream) * rowHeight;
  const ticks = roundTicks(from, to, width / 120);

  const bar = (activity, i) => {
    if (activity.end_ms < from || activity.start_ms > to) return null;
    const [x, y] = [at(activity.start_ms), topOf(activity.stream)];
    const length = Math.max(at(activity.end_ms) - x - 1, 1.5);
    const letters = Math.floor((length - 10) / 6.6);
    const { name } = activity;
    return svg(
      "g",
      { class: `activity ${ACTIVITIES[activity.kind].style}`, onclick: () => onChoice(i) },
      shape("on", [box(x, y, length, 30)]),
      letters > 3 &&
        svg(
          "text",
          { x: x + 5, y: y + 19 },
          name.length > letters ? `${name.slice(0, letters - 1)}…` : name,
        ),
      i === chosen && shape("outline", [box(x - 2, y - 3, length + 4, 36)]),
    );
  };
  const inMs = (ms) => `${ms.toLocaleString("en-US", { maximumSignificantDigits: 9 })} ms`;
  return drawing(
    width,
    bottom + 20,
    "The predicted timeline. The buttons go through its bars.",
    shape(
      "grid",
      ticks.map((tick) => `M${at(tick)} 0V${bottom}`),
    ),
    ticks.map(
      (tick) => at(tick) < width - 25 && label(at(tick), bottom + 14, inMs(tick), "middle"),
    ),
    streams.map((stream) => label(0, topOf(stream) + 19, `stream ${stream}`)),
    activities.map(bar),
  );
}

function timelineView({ profile }) {
  const activities = profile.timeline;
  const lengthOf = ({ start_ms, end_ms }) => end_ms - start_ms;
  const end = largest(activities.map(({ end_ms }) => end_ms)) || 1;
  const plot = html("div", { class: "timeline" });
  const caption = html("p", { class: "caption", "aria-live": "polite" });
  let [chosen, span] = [0, end];

  function draw() {
    const activity = activities[chosen];
    const middle = (activity.start_ms + activity.end_ms) / 2;
    const from = Math.min(Math.max(middle - span / 2, 0), end - span);
    put(plot, drawTimeline(plot.clientWidth, activities, chosen, [from, from + span], choose));

    const { name, kind, stream, start_ms, bytes, pageable, launch } = activity;
    const what =
      kind === "kernel" ? `launch ${launch}` : `a ${ACTIVITIES[kind].name} of ${inBytes(bytes)}`;
    caption.className = `caption ${ACTIVITIES[kind].style}`;
    put(
      caption,
      `${commas(chosen + 1)} of ${commas(activities.length)}: `,
      html("b", {}, name),
      `, ${what}, in stream ${stream}. It is predicted to start at ${inTime(start_ms)} and take `,
      `${inTime(lengthOf(activity))}. `,
      pageable &&
        "The host's memory is not pinned, so the copy is slower and the host waits for it.",
      activity.profile >= 0 &&
        html("a", { href: `#launches/${activity.profile + 1}` }, "Its bounds"),
    );
  }
  function choose(number) {
    chosen = Math.max(0, Math.min(number, activities.length - 1));
    draw();
  }
  function zoom(factor) {
    span = Math.min(Math.max(span / factor, 0.002), end);
    draw();
  }

  const totals = Object.entries(ACTIVITIES).flatMap(([kind, { style, name }]) => {
    const times = activities.filter((activity) => activity.kind === kind).map(lengthOf);
    return times.length ? [[key(style, name), commas(times.length), inTime(sum(times))]] : [];
  });
  const button = (text, onclick) => html("button", { onclick }, text);
  const element = [
    html(
      "div",
      { class: "row" },
      button("Previous", () => choose(chosen - 1)),
      button("Next", () => choose(chosen + 1)),
      button("Zoom in", () => zoom(3)),
      button("Zoom out", () => zoom(1 / 3)),
      quiet(predictedFor(profile), " The host's own work takes no time here."),
    ),
    profile.activities > activities.length &&
      notice(
        `The timeline is cut: this is the first ${commas(activities.length)} of ${commas(profile.activities)} bars.`,
      ),
    card(`Predicted timeline: ${inTime(profile.ms)} in all`, plot, caption),
    html(
      "div",
      { class: "columns" },
      html("div", { class: "card" }, table(["work", "#how many", "#predicted time"], totals)),
    ),
  ];
  function onKey(event) {
    const direction = directionOf(event);
    if (direction) choose(chosen + direction);
  }
  return { element, open: draw, draw, onKey };
}
