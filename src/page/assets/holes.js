// A pool's segments at the end, with the blocks in them and the holes between.
"use strict";

const mapColumns = 1000;

const freeBytes = (segment) => Math.max(0, segment.bytes - segment.blocks.bytes);

function offsetIn(segment, address) {
  const small = typeof address === "number" && typeof segment.address === "number";
  return small ? address - segment.address : Number(BigInt(address) - BigInt(segment.address));
}

/** Gives each segment the `rows` of the allocations that are in it. Segments are by address. */
function placeBlocks(segments, allocations) {
  for (const segment of segments) segment.rows = [];
  allocations.handle.forEach((handle, row) => {
    let [low, high] = [0, segments.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (offsetIn(segments[middle], handle) >= 0) low = middle + 1;
      else high = middle;
    }
    const segment = segments[low - 1];
    if (segment && offsetIn(segment, handle) < segment.bytes) segment.rows.push(row);
  });
}

/** Each column is as high as it is full, and one with any block in it is always seen. */
function blockMap(ledger, segment) {
  const { handle, bytes, label, site } = allocationsOf(ledger);
  const scale = mapColumns / segment.bytes;
  const full = new Float64Array(mapColumns);
  const pins = new Int32Array(mapColumns).fill(-1);
  for (const row of segment.rows) {
    const start = offsetIn(segment, handle[row]) * scale;
    const end = Math.min(mapColumns, start + bytes[row] * scale);
    for (let column = Math.floor(start); column < end; ++column) {
      full[column] += Math.min(end, column + 1) - Math.max(start, column);
      if (pins[column] < 0) pins[column] = row;
    }
  }
  const heights = Array.from(
    full,
    (share) => `V${share ? 1 - Math.max(0.25, share).toFixed(2) : 1}h1`,
  );
  const map = svg(
    "svg.map",
    { viewBox: `0 0 ${mapColumns} 1`, preserveAspectRatio: "none" },
    svg("path", { d: `M0 1${heights.join("")}V1Z` }),
  );
  tooltip(map, (event) => {
    const box = map.getBoundingClientRect();
    const column = Math.floor((mapColumns * (event.clientX - box.left)) / box.width);
    const row = pins[column] ?? -1;
    if (row >= 0) {
      const place = `${bytesText(bytes[row])} at ${hexText(exact(handle[row]))}`;
      return [label[row] && `"${label[row]}"`, place, callerText(ledger, site[row])];
    }
    let [start, end] = [0, segment.bytes];
    for (const each of segment.rows) {
      const offset = offsetIn(segment, handle[each]);
      if (offset * scale > column) end = Math.min(end, offset);
      else start = Math.max(start, offset + bytes[each]);
    }
    return [`A hole of ${bytesText(end - start)}`];
  });
  return map;
}

/** Where the record has only the largest blocks, a map would show holes that are not there. */
function amountsBar(segment) {
  const used = html("div");
  used.style.width = percentOf(segment.blocks.bytes, segment.bytes);
  const bar = html("div.map.amounts", used);
  tooltip(bar, () => [
    `${bytesText(segment.blocks.bytes)} in use`,
    "The record does not say where.",
  ]);
  return bar;
}

function drawHoles(ledger) {
  const { segments } = ledger;
  if (segments.length === 0) return;
  if (!segments[0].rows) placeBlocks(segments, allocationsOf(ledger));
  const isMapped = (segment) => segment.rows.length === segment.blocks.count && segment.bytes > 0;
  const figure = (text) => html("td.figure", text);
  const row = (segment) =>
    html(
      "tr",
      html("td.address", hexText(exact(segment.address))),
      html("td.wide", isMapped(segment) ? blockMap(ledger, segment) : amountsBar(segment)),
      [bytesText(segment.bytes), numberText(segment.blocks.count)].map(figure),
      [freeBytes(segment), segment.largest_hole].map(bytesText).map(figure),
    );
  const body = html("tbody");
  const more = inSteps(
    body,
    segments.toSorted((a, b) => freeBytes(b) - freeBytes(a)),
    12,
    row,
  );
  const free = segments.reduce((sum, segment) => sum + freeBytes(segment), 0);
  const hole = greatest(segments, (segment) => segment.largest_hole);
  const names = ["Size", "Blocks", "Free", "Largest hole"].map((name) => html("th.figure", name));
  const head = html("thead", html("tr", html("th", "Segment"), html("th", "In use"), names));
  const summary =
    `At the end, ${bytesText(free)} is free in ${countText(segments.length, "segment")}, ` +
    `and the largest hole is ${bytesText(hole)}.`;
  fill(
    byId("holes"),
    heading("Holes", html("span.quiet", summary)),
    html(
      "div.card",
      html("div.scrolls", html("table", head, body)),
      more,
      !segments.every(isMapped) &&
        html(
          "p.note",
          "A striped bar shows only how much is in use: " +
            "the record does not list all of that segment's blocks.",
        ),
    ),
  );
}
