// A source file as numbered lines, each with a margin that a view fills.

const TOKENS = new RegExp(
  [
    /(?<comment>\/\/.*|\/\*[^]*?\*\/)/,
    /(?<literal>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'|\b\d[\w.']*)/,
    /(?<cuda>\b(?:__\w+|threadIdx|blockIdx|blockDim|gridDim|warpSize|atomic[A-Z]\w*)\b|<<<|>>>)/,
    /(?<keyword>#\w+|\b(?:if|else|for|while|do|return|break|continue|switch|case|template)\b)/,
  ]
    .map((part) => part.source)
    .join("|"),
  "g",
);

// For each line, its pieces of text and coloured spans.
function coloured(text) {
  const lines = [[]];
  const add = (piece, style) => {
    piece.split("\n").forEach((part, i) => {
      if (i > 0) lines.push([]);
      lines.at(-1).push(style && part ? html("span", { class: style }, part) : part);
    });
  };
  let done = 0;
  for (const token of text.matchAll(TOKENS)) {
    add(text.slice(done, token.index));
    add(
      token[0],
      Object.keys(token.groups).find((style) => token.groups[style]),
    );
    done = token.index + token[0].length;
  }
  add(text.slice(done).replace(/\n$/, ""));
  return lines;
}

class Listing {
  constructor(file) {
    this.file = file;
    this.rows = coloured(file.text).map((pieces, i) =>
      html(
        "div",
        {},
        html("span", { class: "margin" }),
        html("span", { class: "number" }, i + 1),
        html("code", {}, pieces),
      ),
    );
    this.element = html("div", { class: "listing" }, this.rows);
    this.marked = new Set();
  }

  // Returns the row, or undefined if a #line directive has led outside the file.
  mark(line, style, ...inMargin) {
    const row = this.rows[line - 1];
    if (!row) return undefined;
    row.classList.add(style);
    row.firstChild.append(...inMargin);
    this.marked.add(row);
    return row;
  }

  clear() {
    for (const row of this.marked) {
      row.className = "";
      put(row.firstChild);
    }
    this.marked.clear();
  }
}

const lastPart = (path) => path.split("/").at(-1);
const fileNamed = (report, name) => report.files.find((file) => file.name === name);

function textOfLine(report, at) {
  return fileNamed(report, at.file)?.text.split("\n")[at.line - 1]?.trim() ?? "";
}

function lineName(report, at) {
  return at.file === report.files[0].name ? `line ${at.line}` : `${lastPart(at.file)}:${at.line}`;
}
