// Source lines and stacks.
"use strict";

function codeView(caption, firstLine, lines, marked) {
  const row = (text, index) =>
    html(
      firstLine + index === marked ? "div.marked" : "div",
      html("span.number", firstLine > 0 && `${firstLine + index}`),
      html("code", text),
    );
  return html("figure.code", html("figcaption", caption), html("div.lines", lines.map(row)));
}

function sourceView(frameNumber) {
  const frame = record.frames[frameNumber];
  const excerpt = record.excerpts[frame?.excerpt];
  return excerpt && codeView(excerpt.path, excerpt.first_line, excerpt.lines, frame.line);
}

/** Frames, innermost first, beside the source of the one that is chosen. */
function stackView(stack) {
  if (stack.length === 0) return html("p.note", "No stack or line was recorded for this.");
  const source = html("div");
  const hasSource = (frame) => record.frames[frame].excerpt !== undefined;
  const choose = (chosen) => {
    rows.forEach((row, index) => row.classList.toggle("chosen", index === chosen));
    fill(source, sourceView(stack[chosen]));
  };
  const rows = stack.map((frame, index) => {
    const { name, path, place } = record.frames[frame];
    const parts = [name && html("span", texts[name]), name && " ", html("span.quiet", place)];
    const row = html("li", hasSource(frame) ? button(".link", () => choose(index), parts) : parts);
    row.title = visible(texts[path]);
    return row;
  });
  choose(stack.findIndex(hasSource));
  return html("div.split", html("ol.stack", rows), source);
}
