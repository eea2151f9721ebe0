// The view's lines, and which of them are unfolded or found.

const $ = selector => document.querySelector(selector);
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// The level of a line that is no total.
const ROW = 255;
const headings = Array.from($("thead tr").cells, cell => cell.textContent);
const source = $("tbody");
source.remove();
const lines = Array.from(source.rows, (tr, index) => ({
  tr, index, level: Number(tr.getAttribute("data-level") ?? ROW), steps: Number(tr.getAttribute("data-steps")),
  text: searchable(tr.textContent), folded: false,
}));
// In a tree, a node's children follow its last line.
for (const line of lines) line.parent = lines[line.index + 1]?.steps > line.steps;

function searchable(text) { return text.toLowerCase().replaceAll(",", ""); }

function found(words) { return lines.filter(line => words.every(word => line.text.includes(word))); }

function unfolded() {
  // A total follows its rows, so the lines are read from the last one up.
  let deepest = ROW;
  const kept = lines.toReversed().filter(line => {
    if (line.level > deepest) return false;
    deepest = line.folded ? line.level : ROW;
    return true;
  });
  // A node comes before its children, so those are read from the first line down.
  let most = Infinity;
  return kept.reverse().filter(line => {
    if (line.steps > most) return false;
    most = line.parent && line.closed ? line.steps : Infinity;
    return true;
  });
}

// foldTo folds the totals from a level down, and closes a tree's nodes from some steps down.
function foldTo(level, steps) {
  for (const line of lines) {
    line.folded = line.level !== ROW && line.level >= level;
    line.closed = line.parent && line.steps >= steps;
  }
}

function isOpen(line) { return line.parent ? !line.closed : !line.folded; }

function toggle(line) {
  const open = isOpen(line);
  line.folded = open && line.level !== ROW;
  line.closed = open && line.parent;
}

// totalsOver returns the totals that cover a line of a list, innermost first.
function totalsOver(list, place) {
  let level = list[place].level;
  return list.slice(place + 1).filter(line => line.level < level && (level = line.level, true));
}

// reveal unfolds a line, and all that hides it.
function reveal(line) {
  for (const total of [line, ...totalsOver(lines, line.index)]) total.folded = false;
  line.closed = false;
  for (let i = line.index, steps = line.steps; steps > 0 && i >= 0; i--) {
    if (lines[i].steps < steps) [steps, lines[i].closed] = [lines[i].steps, false];
  }
}

// rowOf returns a copy of a line to show, which starts with its stub.
function rowOf(line) {
  const tr = line.tr.cloneNode(true), cells = Array.from(tr.cells), node = tr.querySelector(".node");
  if (line.parent && line.level === ROW && node) node.append(element("button", "fold", element("bdi", "", ...node.childNodes)));
  const button = tr.querySelector(".fold");
  button?.setAttribute("aria-expanded", isOpen(line));

  const labels = view.labels.map(place => cells[place]);
  for (const cell of labels) cell.classList.add("label");
  const texts = labels.filter(cell => !cell.contains(button) && cell.textContent).map(cell => cell.textContent);
  const stub = stubOf("th", texts, button?.cloneNode(true));
  stub.scope = "row";
  if (node) {
    stub.classList.add("node");
    stub.style.setProperty("--steps", Math.min(line.steps, 6) / 2);
  }
  tr.prepend(stub);
  return tr;
}

function headingRow() {
  const cells = headings.map((text, place) => Object.assign(element("th", view.labels.includes(place) && "label", text), { scope: "col" }));
  return element("tr", "", stubOf("td", view.labels.map(place => headings[place])), ...cells);
}

// stubOf returns one cell with a line's button, or else its last label, beneath the others.
function stubOf(tag, texts, button) {
  const parts = texts.map(text => element("bdi", "", text)), last = button ?? parts.pop() ?? "";
  const outer = parts.flatMap(part => [" \u00B7 ", part]).slice(1);
  return element(tag, "stub", element("div", "", element("small", "", ...outer), last));
}
