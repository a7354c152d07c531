"use strict";

const collator = new Intl.Collator(undefined, { numeric: true });

// Empty cells go last in either direction.
function sortBy(heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const each of heading.parentElement.children) each.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const body = heading.closest("table").tBodies[0];
  const isNumeric = heading.classList.contains("n");
  const keyed = Array.from(body.rows, (row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, key: isNumeric ? cell.dataset.n : cell.textContent };
  });
  const compare = isNumeric ? (a, b) => a - b : collator.compare;
  keyed.sort((a, b) => (a.key && b.key ? sign * compare(a.key, b.key) : !a.key - !b.key));
  body.replaceChildren(...keyed.map((each) => each.row));
}

function filter(input) {
  const wanted = input.value.trim().toLowerCase();
  const isCards = input.parentElement.classList.contains("cards");
  for (const item of input.parentElement.querySelectorAll(isCards ? "details" : "tbody tr")) {
    const cells = item.querySelectorAll(isCards ? "summary b" : "td:not(.n)");
    item.hidden = !Array.from(cells).some((cell) => cell.textContent.toLowerCase().includes(wanted));
  }
}

// In a notebook's frame, following a link would load the notebook's own address.
function reveal(link) {
  const place = document.getElementById(link.getAttribute("href").slice(1));
  place.hidden = false;
  if (place.tagName === "DETAILS") place.open = true;
  place.scrollIntoView();
}

document.addEventListener("click", (event) => {
  const heading = event.target.closest("th");
  const link = event.target.closest("a");
  if (heading) sortBy(heading);
  if (link) {
    event.preventDefault();
    reveal(link);
  }
});
document.addEventListener("input", (event) => filter(event.target));
