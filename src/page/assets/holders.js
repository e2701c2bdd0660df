// Who held the memory: each bar is a call, as wide as the bytes allocated under it.
"use strict";

const narrowestBar = 0.004;
const deepestBar = 64;

/** A site's scopes, calls and label, from the outside in. */
function stepsOf(ledger, site) {
  const { scope, stack, label } = ledger.sites;
  const scopes = scope[site] ? texts[scope[site]].split("/") : [];
  return [
    ...scopes.map((name) => `in ${name}`),
    ...stack[site].toReversed(),
    ...(label[site] ? [`"${texts[label[site]]}"`] : []),
  ];
}

const stepText = (step) => (typeof step === "number" ? frameText(step) : step);

function rootBar(ledger, moment, inverted) {
  const [bytes, counts] = [ledger.sites[`${moment}_bytes`], ledger.sites[`${moment}_count`]];
  const root = { step: "all", depth: 0, bytes: 0, count: 0, sites: [] };
  bytes.forEach((size, site) => {
    if (size === 0) return;
    const steps = stepsOf(ledger, site);
    root.sites.push({
      site,
      bytes: size,
      count: counts[site],
      steps: inverted ? steps.reverse() : steps,
    });
    root.bytes += size;
    root.count += counts[site];
  });
  return root;
}

/** Worked out only for the bars that are drawn. */
function childrenOf(bar) {
  if (bar.children) return bar.children;
  const byStep = new Map();
  for (const each of bar.sites) {
    const step = each.steps[bar.depth];
    if (step === undefined) continue;
    if (!byStep.has(step)) {
      byStep.set(step, { step, parent: bar, depth: bar.depth + 1, bytes: 0, count: 0, sites: [] });
    }
    const child = byStep.get(step);
    child.sites.push(each);
    child.bytes += each.bytes;
    child.count += each.count;
  }
  return (bar.children = [...byStep.values()].sort((a, b) => b.bytes - a.bytes));
}

/** Calls in one function share a colour. */
function barKind(step) {
  if (typeof step !== "number") return step.startsWith('"') ? ".label" : ".plain";
  const { name, path, line } = record.frames[step];
  return line ? `.hue${(name || path) % 4}` : ".plain";
}

function flame(ledger, root, focus, refocus) {
  const barView = (bar) => {
    const view = button(
      `.bar${barKind(bar.step)}`,
      () => refocus(bar),
      html("span", stepText(bar.step)),
      html("span.size", bytesText(bar.bytes)),
    );
    const share = `${((100 * bar.bytes) / root.bytes).toFixed(1)}%`;
    const place = record.frames[bar.step]?.path;
    tooltip(view, () => [
      stepText(bar.step),
      `${amountText(bar.bytes, bar.count)}, ${share}`,
      texts[place],
    ]);
    return view;
  };
  const sized = (view, bytes, whole) => ((view.style.width = percentOf(bytes, whole)), view);
  const branch = (bar) => {
    const children = bar.depth - focus.depth < deepestBar ? childrenOf(bar) : [];
    const wide = children.filter(({ bytes }) => bytes >= narrowestBar * focus.bytes);
    const views = wide.map((child) => sized(branch(child), child.bytes, bar.bytes));
    const rest = children.slice(wide.length).reduce((sum, { bytes }) => sum + bytes, 0);
    if (rest >= narrowestBar * focus.bytes) {
      const text = `${numberText(children.length - wide.length)} smaller`;
      const view = html("div.bar.rest", html("span", text), html("span.size", bytesText(rest)));
      tooltip(view, () => [text, bytesText(rest)]);
      views.push(sized(html("div.branch", view), rest, bar.bytes));
    }
    return html("div.branch", barView(bar), html("div.children", views));
  };
  const above = [];
  for (let bar = focus.parent; bar; bar = bar.parent) above.unshift(barView(bar));
  const largest = focus.sites.reduce((most, each) => (each.bytes > most.bytes ? each : most));
  const label = texts[ledger.sites.label[largest.site]];
  const which =
    focus.sites.length > 1 ? `The largest of ${countText(focus.sites.length, "site")}: ` : "";
  return [
    html("div.flame", html("div.above", above), branch(focus)),
    html("p.largest", which, label && `"${label}" `, amountText(largest.bytes, largest.count)),
    stackView(ledger.sites.stack[largest.site]),
  ];
}

function drawHolders(ledger) {
  if (ledger.sites.label.length === 0) return;
  const card = html("div.card");
  const view = { moment: "at_peak", inverted: false };
  const change = (changes) => {
    const { moment, inverted } = Object.assign(view, changes);
    const root = rootBar(ledger, moment, inverted);
    const refocus = (bar) => fill(card, flame(ledger, root, bar, refocus));
    if (root.bytes > 0) refocus(root);
    else fill(card, html("p.note", "Nothing was live."));
  };
  change();
  fill(
    byId("holders"),
    heading(
      "Holders",
      html("span.quiet", "Click a bar to zoom."),
      choice({ "At the peak": "at_peak", "At the end": "live" }, (moment) => change({ moment })),
      choice({ "Callers first": false, "Allocations first": true }, (inverted) =>
        change({ inverted }),
      ),
    ),
    card,
  );
}
