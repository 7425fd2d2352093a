// @ts-check
"use strict";

/**
 * Sorts a table by a column, and the other way round if it is sorted by it already.
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 */
function sortBy(table, heading) {
  const descending = heading.ariaSort === "ascending";
  for (const other of table.querySelectorAll("th")) other.ariaSort = null;
  heading.ariaSort = descending ? "descending" : "ascending";

  /** @param {HTMLTableRowElement} row */
  const text = (row) => row.cells[heading.cellIndex].textContent ?? "";
  /** What is not a figure, such as "failed", ranks last. @param {HTMLTableRowElement} row */
  const figure = (row) => (Number.isNaN(parseFloat(text(row))) ? Number.MAX_VALUE : parseFloat(text(row)));
  const numeric = heading.classList.contains("numeric");
  const rows = [...table.tBodies[0].rows].sort((a, b) =>
    numeric ? figure(a) - figure(b) : text(a).localeCompare(text(b), undefined, { numeric: true }),
  );
  for (const row of descending ? rows.reverse() : rows) table.tBodies[0].append(row);
}

/**
 * Shows the rows that have every word of the query, in themselves or in their table's title.
 * @param {HTMLElement} block a table with its title and its notes
 * @param {string} query
 */
function filter(block, query) {
  const words = query.toLowerCase().split(/\s+/);
  const rows = [...(block.querySelector("tbody")?.rows ?? [])];
  for (const row of rows) {
    const text = [block.querySelector("h3"), ...row.cells].map((part) => part?.textContent).join(" ").toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
  block.hidden = rows.every((row) => row.hidden);
}

/**
 * @param {SVGSVGElement} svg
 * @param {string} name
 */
function save(svg, name) {
  const link = document.createElement("a");
  link.href = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(svg))}`;
  link.download = `${name}.svg`;
  link.click();
}

for (const table of document.querySelectorAll("table")) {
  for (const heading of table.querySelectorAll("th")) heading.onclick = () => sortBy(table, heading);
}
for (const input of document.querySelectorAll("input")) {
  const blocks = /** @type {NodeListOf<HTMLElement>} */ (input.parentElement?.querySelectorAll(".table"));
  input.oninput = () => blocks.forEach((block) => filter(block, input.value));
}
for (const figure of document.querySelectorAll("figure")) {
  const [button, svg] = [figure.querySelector("button"), figure.querySelector("svg")];
  if (button && svg) button.onclick = () => save(svg, button.dataset.name ?? "plot");
}
