// A table over columns of any length. Only the rows that are shown get sorted or drawn.
"use strict";

const collator = new Intl.Collator("en", { numeric: true });

/** The first `wanted` of `rows`, in the order of `compare`. */
function firstRows(rows, wanted, compare) {
  let best = [];
  let worst = null;
  // Rows in reverse order would each beat all before them, so a spread of them is tried first.
  const stride = Math.max(1, Math.floor(rows.length / (100 * wanted)));
  const offer = (row) => {
    if (worst !== null && compare(row, worst) > 0) return;
    if (best.push(row) < 2 * wanted) return;
    best = best.sort(compare).slice(0, wanted);
    worst = best.at(-1);
  };
  for (let at = 0; at < rows.length; at += stride) offer(rows[at]);
  for (let at = 0; at < rows.length; ++at) if (at % stride !== 0) offer(rows[at]);
  return best.sort(compare).slice(0, wanted);
}

/** A test of a row for one word of the filter: a size such as ">1.5m", or else any text. */
function testFor(list, word) {
  const [, sign, number, unit] = /^([<>]=?)(\d+\.?\d*)([kmgt]?)(?:i?b)?$/.exec(word) ?? [];
  if (!sign) return list.mentions(word);
  const bound = number * 1024 ** (unit ? "kmgt".indexOf(unit) + 1 : 0);
  const { sizes } = list;
  return (row) =>
    sizes[row] === bound ? sign.length === 2 : sizes[row] > bound === (sign[0] === ">");
}

function matchingRows(list, filter) {
  const words = filter.toLowerCase().replace(/([<>]=?)\s*([\d.]+)\s*([kmgt]?i?b?)\b/g, "$1$2$3 ");
  const tests = words
    .split(/\s+/)
    .filter(Boolean)
    .map((word) => testFor(list, word));
  const rows = new Uint32Array(list.sizes.length);
  let count = 0;
  let bytes = 0;
  for (let row = 0; row < rows.length; ++row) {
    let passed = 0;
    while (passed < tests.length && tests[passed](row)) ++passed;
    if (passed < tests.length) continue;
    rows[count++] = row;
    bytes += list.sizes[row];
  }
  return { rows: rows.subarray(0, count), bytes };
}

/**
 * `list` has `columns`, the `sizes` of its rows, `mentions(word)`, `summary(count, bytes)` and
 * `details(row)`. A column has a `name`, and either `text(row)`, or `value(row)` and `format`.
 */
function tableView(list) {
  const view = { column: list.columns.find(({ first }) => first), descending: true, wanted: 20 };
  const body = html("tbody");
  const summary = html("span.quiet.summary");
  const more = button(".more", () => change({ wanted: view.wanted + 100 }), "Show more");
  const headers = list.columns.map((column) => {
    const sort = () =>
      change({ column, descending: column === view.column ? !view.descending : !column.text });
    return html(column.text ? "th" : "th.figure", button("", sort, column.name));
  });
  const largest = greatest(list.sizes, (size) => size);

  const cell = (row, { text, wide, value, format, first }) => {
    if (text)
      return Object.assign(html(wide ? "td.wide" : "td", text(row)), { title: visible(text(row)) });
    const made = html(
      value(row) ? "td.figure" : "td.figure.quiet",
      value(row) ? format(value(row)) : "0",
    );
    if (first) made.style.setProperty("--share", percentOf(value(row), largest));
    return made;
  };
  const rowView = (row) => {
    const made = html(
      "tr.row",
      list.columns.map((column) => cell(row, column)),
    );
    const toggle = () => {
      if (!made.classList.toggle("open")) return made.nextSibling.remove();
      made.after(
        html(
          "tr.details",
          Object.assign(html("td", list.details(row)), { colSpan: headers.length }),
        ),
      );
    };
    const onkeydown = ({ key }) => void (key === "Enter" && toggle());
    return Object.assign(made, { tabIndex: 0, onclick: toggle, onkeydown });
  };
  const change = (changes) => {
    const { column, descending, wanted, rows, bytes } = Object.assign(view, changes);
    const key = column.text ?? column.value;
    const order = column.text
      ? (a, b) => (a === b ? 0 : collator.compare(a, b))
      : (a, b) => (a < b ? -1 : +(a > b));
    const sign = descending ? -1 : 1;
    fill(
      body,
      firstRows(rows, wanted, (a, b) => sign * order(key(a), key(b)) || a - b).map(rowView),
    );
    headers.forEach((header, index) =>
      header.setAttribute(
        "aria-sort",
        list.columns[index] !== column ? "none" : descending ? "descending" : "ascending",
      ),
    );
    fill(summary, list.summary(rows.length, bytes));
    more.hidden = rows.length <= wanted;
  };
  return {
    summary,
    parts: [html("div.scrolls", html("table", html("thead", html("tr", headers)), body)), more],
    filter: (text) => change({ ...matchingRows(list, text), wanted: 20 }),
  };
}
