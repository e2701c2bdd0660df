// What the table lists: a ledger's sites, or its live allocations.
"use strict";

/** Which texts, and which of the ledger's sites, have `word` anywhere in them. */
function mentionsOf(ledger, word) {
  const inText = texts.map((text) => text.toLowerCase().includes(word));
  const inFrame = record.frames.map(
    ({ name, path, place }) => inText[name] || inText[path] || place.toLowerCase().includes(word),
  );
  const { scope, stack } = ledger.sites;
  const inPlace = stack.map(
    (frames, site) => inText[scope[site]] || frames.some((frame) => inFrame[frame]),
  );
  return { inText, inPlace };
}

function callerColumn(ledger, siteOf) {
  const known = new Array(ledger.sites.stack.length);
  const text = (row) => (known[siteOf(row)] ??= callerText(ledger, siteOf(row)));
  return { name: "Allocated at", text, wide: true };
}

// A column that is empty in every row is left out.
const textColumn = (name, numbers) =>
  numbers.some(Boolean) && { name, text: (row) => texts[numbers[row]] };
const figureColumn = (name, values, format, first) => ({
  name,
  format,
  first,
  value: (row) => values[row],
});

function siteList(ledger) {
  const { sites } = ledger;
  const growth = sites.growth_bytes.map((bytes, site) => bytes / (sites.growth_steps[site] || 1));
  const columns = [
    textColumn("Label", sites.label),
    callerColumn(ledger, (row) => row),
    textColumn("Scope", sites.scope),
    figureColumn("At the peak", sites.at_peak_bytes, bytesText, true),
    figureColumn("At the end", sites.live_bytes, bytesText),
    figureColumn("Most held", sites.most_bytes, bytesText),
    growth.some(Boolean) && figureColumn("Growth a step", growth, bytesText),
    figureColumn("Made", sites.made, numberText),
    figureColumn("Not freed", sites.live_count, numberText),
  ];
  return {
    columns: columns.filter(Boolean),
    sizes: sites.at_peak_bytes,
    mentions(word) {
      const { inText, inPlace } = mentionsOf(ledger, word);
      return (row) => inText[sites.label[row]] || inPlace[row];
    },
    summary: (count, bytes) => `${countText(count, "site")}, with ${bytesText(bytes)} at the peak`,
    details: (row) => stackView(sites.stack[row]),
  };
}

function allocationList(ledger) {
  const { label, tensor, bytes: sizes, site, handle } = allocationsOf(ledger);
  const live = ledger.totals.live.count;
  const kept =
    sizes.length < live
      ? `; the record keeps the largest ${numberText(sizes.length)} of ${numberText(live)}`
      : "";
  const columns = [
    label.some(Boolean) && { name: "Label", text: (row) => label[row] },
    textColumn("Tensor", tensor),
    callerColumn(ledger, (row) => site[row]),
    figureColumn("Size", sizes, bytesText, true),
    { name: "Handle", format: hexText, value: (row) => exact(handle[row]) },
  ];
  return {
    columns: columns.filter(Boolean),
    sizes,
    mentions(word) {
      const { inText, inPlace } = mentionsOf(ledger, word);
      return (row) =>
        inPlace[site[row]] || inText[tensor[row]] || label[row].toLowerCase().includes(word);
    },
    summary: (count, bytes) => amountText(bytes, count) + kept,
    details: (row) => stackView(ledger.sites.stack[site[row]]),
  };
}

function drawTable(ledger) {
  if (ledger.sites.label.length === 0) return;
  const placeholder = "Filter: label, function, file, >1MiB";
  const filter = Object.assign(html("input"), { type: "search", placeholder, ariaLabel: "Filter" });
  const card = html("div.card");
  const contents = html("div");
  const summary = html("span");
  const show = (listOf) => {
    const table = tableView(listOf(ledger));
    filter.oninput = () => table.filter(filter.value);
    table.filter(filter.value);
    fill(summary, table.summary);
    fill(contents, table.parts);
  };
  show(siteList);
  fill(
    byId("table"),
    heading(
      "Allocations",
      choice({ "By site": siteList, "Live at the end": allocationList }, (list) =>
        loaded.then(() => show(list)),
      ),
    ),
    fill(card, html("div.filter", filter, summary), contents),
  );
}
