const controls = document.querySelector(".controls");
const [search, choice, order, count] = controls.children;
const body = document.querySelector(".listing tbody");
const heads = [...document.querySelectorAll(".listing th")];
const rows = [...body.rows];
const chosen = (row) => row.cells[choice.dataset.column].textContent;
const collator = new Intl.Collator(undefined, { numeric: true });

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  for (const row of rows) {
    const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
    const fits = words.every((word) => text.includes(word));
    row.hidden = !fits || (choice.value !== "" && chosen(row) !== choice.value);
  }
  count.value = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
}

// Empty cells come last, whichever way it sorts.
function sort(column, sign) {
  const compare = (one, other) => {
    const [a, b] = [one.cells[column], other.cells[column]];
    if (!a.textContent || !b.textContent) return !a.textContent - !b.textContent;
    const byKey = "key" in a.dataset && "key" in b.dataset;
    return sign * (byKey ? a.dataset.key - b.dataset.key : collator.compare(a.textContent, b.textContent));
  };
  body.append(...(column === "" ? rows : [...rows].sort(compare)));
  heads.forEach((head) => head.removeAttribute("aria-sort"));
  heads[column]?.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  order.value = column;
}

new Set(rows.map(chosen)).forEach((value) => choice.add(new Option(value)));
heads.forEach((head, column) => {
  head.onclick = () => sort(column, head.getAttribute("aria-sort") === "ascending" ? -1 : 1);
});
search.oninput = choice.onchange = filter;
order.onchange = () => sort(order.value, 1);
controls.hidden = false;
filter();
