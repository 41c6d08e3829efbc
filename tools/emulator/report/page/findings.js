// What the checker found, and what it left unchecked.

const titleOf = (finding) => finding.title + (finding.kernel ? ` in ${finding.kernel}` : "");

function findingsView(report) {
  const evidence = (item) =>
    html(
      "div",
      {},
      html("p", {}, item.what),
      item.line > 0 &&
        quiet(html("code", {}, `${lineName(report, item)}: ${textOfLine(report, item)}`)),
    );
  const cards = report.findings.map((finding, i) =>
    html(
      "div",
      { class: "card stack finding prose" },
      html("h3", {}, titleOf(finding)),
      finding.evidence.map(evidence),
      html("p", {}, finding.explanation),
      finding.marks.length > 0 &&
        html(
          "p",
          {},
          html("a", { href: `#stepper/finding/${i + 1}` }, `Open finding ${i + 1} in the stepper`),
        ),
    ),
  );
  return { element: cards };
}
