
// The table on the screen. It holds a screenful of the listed lines, so that no click has many cells to lay out.

$("header").append($("#tools").content);
const main = $("main"), table = $("table"), body = table.createTBody(), search = $("nav input"), folds = $(".folds");
const screenful = Math.max(10, Math.min(250, Math.floor(1500 / headings.length)));
const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const rowCount = lines.filter(line => line.level === ROW).length;
// listed has the lines that are unfolded or found, and first is the place there of the first on the screen.
let listed = [], first = 0, searching = false;
let lineOfRow = new Map();

function list() {
  const words = searchable(search.value).split(/\s+/).filter(Boolean);
  searching = words.length > 0;
  listed = searching ? found(words) : unfolded();
  let status = count(rowCount, "row");
  if (searching) {
    status = `${count(listed.length, "line")} found for \u201C${search.value.trim()}\u201D`;
    if (listed.some(line => line.level !== ROW)) status += "; totals are of all their rows";
  } else if (listed.length < lines.length) {
    status += `, folded to ${count(listed.length, "line")}`;
  }
  $("[role=status]").textContent = status;
}

function gap(id, text) {
  const cell = element("td", "gap", Object.assign(element("button", "", text), { id }));
  cell.colSpan = headings.length + 1;
  return element("tr", "", cell);
}

function draw() {
  if (listed.length <= screenful) first = 0;
  const end = Math.min(first + screenful, listed.length), totals = searching ? [] : totalsOver(listed, end - 1);
  lineOfRow = new Map();
  const rowsOf = some => some.map(line => {
    const tr = rowOf(line);
    if (view.keys.length > 0 || line.level !== ROW) tr.append(element("td", "", element("button", "records", "records")));
    lineOfRow.set(tr, line);
    return tr;
  });
  const later = listed.length - end - totals.length;
  body.replaceChildren(
    ...first > 0 ? [gap("earlier", `\u2191 ${count(first, "earlier line")}`)] : [], ...rowsOf(listed.slice(first, end)),
    ...later > 0 ? [gap("later", `\u2193 ${count(later, "more line")}`)] : [], ...rowsOf(totals));
  fit();
}

// fit turns to stubs if the table is too wide, and keeps what is scrolled to clear of the cells that stay in view.
function fit() {
  if (main.scrollWidth > main.clientWidth && view.labels.length > 0) table.classList.add("compact");
  const grand = body.querySelector("[data-level='0']");
  main.style.scrollPadding = `${table.tHead.offsetHeight}px 0 ${grand?.offsetHeight ?? 0}px ${$("thead .stub").offsetWidth}px`;
  markEdges();
}

// markEdges fades the table where it goes on sideways, as a figure that is cut short there could pass for a smaller one.
function markEdges() {
  main.classList.toggle("more-left", main.scrollLeft > 1);
  main.classList.toggle("more-right", main.scrollLeft + main.clientWidth < main.scrollWidth - 1);
}
main.addEventListener("scroll", markEdges);

function focusOn(line) {
  const [tr] = Array.from(lineOfRow).find(([, shown]) => shown === line);
  const button = Array.from(tr.querySelectorAll(".fold")).find(button => button.offsetParent);
  button.focus({ preventScroll: true });
  // The total of a long group follows its first screenful, and the reader stays at the top of that.
  if (listed.indexOf(line) < first + screenful && line.level > 0) button.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function press(pressed) {
  for (const button of folds.children) button.setAttribute("aria-pressed", button === pressed);
}

function foldBy(button) {
  foldTo(Number(button.dataset.level ?? ROW), Number(button.dataset.steps ?? Infinity));
  press(button);
  search.value = "";
  list();
}

function drawFrom(place) {
  first = place;
  draw();
  main.scrollTop = 0;
}

function clickFold(line) {
  const wasSearching = searching;
  if (searching) reveal(line); else toggle(line);
  search.value = "";
  press(null);
  list();
  const place = listed.indexOf(line);
  if (wasSearching) first = Math.max(0, place - Math.floor(screenful / 2));
  else if (place < first || !isOpen(line) && place >= first + screenful) first = place;
  draw();
  focusOn(line);
}

body.addEventListener("click", event => {
  const button = event.target.closest("button"), line = lineOfRow.get(event.target.closest("tr"));
  if (button?.matches(".fold")) {
    clickFold(line);
  } else if (button?.matches(".records")) {
    offerDrill(line);
  } else if (button) {
    drawFrom(button.id === "later" ? first + screenful : Math.max(0, first - screenful));
    body.querySelector("#earlier, #later").focus({ preventScroll: true });
  }
});
folds.addEventListener("click", event => {
  if (event.target === folds) return;
  foldBy(event.target);
  drawFrom(0);
});
search.addEventListener("input", () => {
  list();
  drawFrom(0);
});
addEventListener("resize", () => {
  table.classList.remove("compact");
  fit();
});

// A tree gets a button for each of its upper levels.
const deepestSteps = lines.reduce((most, line) => Math.max(most, line.steps), 0);
for (let steps = 0; steps < Math.min(deepestSteps, 5); steps++) {
  const button = element("button", "", `Level ${steps + 1}`);
  button.dataset.steps = steps;
  folds.lastElementChild.before(button);
}
// A level may have no total lines.
const levels = new Set(lines.map(line => line.level)).add(ROW);
for (const button of folds.querySelectorAll("[data-level]")) if (!levels.has(Number(button.dataset.level))) button.remove();
folds.hidden = folds.children.length === 1;

table.tHead.replaceChildren(headingRow());
if (view.keys.length > 0 || rowCount < lines.length) table.tHead.rows[0].append(element("td"));
// The page opens as far unfolded as fits a screenful, and never at the grand total alone.
for (const button of Array.from(folds.querySelectorAll("button:not([data-level='0'])")).reverse()) {
  foldBy(button);
  if (listed.length <= screenful) break;
}
draw();
