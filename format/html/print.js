
// The tables on paper, which have all the listed lines, and all their columns.

// The pixels between the margins of A4 or Letter, whichever has fewer, and the most that print may shrink.
const portrait = 700, landscape = 960, leastZoom = 0.7;

// paperTable returns a table of some rows' cells. Place 0 is the stub's.
function paperTable(rows, places) {
  const made = element("table", places[0] === 0 && "compact", element("thead"), element("tbody"));
  rows.forEach((row, n) => {
    const tr = made.children[Math.min(n, 1)].appendChild(row.cloneNode(false));
    for (const place of places) {
      const cell = tr.appendChild(row.cells[place].cloneNode(true));
      if (figures.has(place)) cell.classList.add("figure");
      else if (dates.has(place)) cell.classList.add("date");
      else if (place > 0) cell.append(element("div", "", ...cell.childNodes));
    }
  });
  return made;
}

// bands shares out the columns that are no labels among tables that each have so many pixels for them.
function bands(places, widths, room) {
  const all = [];
  let free = 0;
  for (const place of places.filter(place => !view.labels.includes(place - 1))) {
    if (widths[place - 1] > free) {
      all.push(view.labels.length > 0 ? [0] : []);
      free = room;
    }
    all.at(-1).push(place);
    free -= widths[place - 1];
  }
  return all;
}

// evenBands returns as few bands as fit the paper beside the stubs, and as narrow as that many can be.
function evenBands(places, widths) {
  let room = landscape / leastZoom - (view.labels.length > 0 ? 200 : 0);
  const fewest = bands(places, widths, room).length, step = 20;
  while (room > step && bands(places, widths, room - step).length === fewest) room -= step;
  return bands(places, widths, room);
}

addEventListener("beforeprint", () => {
  $("#paper")?.remove();
  const rows = [headingRow(), ...listed.map(rowOf)], places = headings.map((_, place) => place + 1);
  const whole = paperTable(rows, places), paper = Object.assign(element("div", "", whole), { id: "paper" });
  main.after(paper);
  if (whole.offsetWidth * leastZoom > landscape && view.labels.length < headings.length) {
    const widths = Array.from(whole.rows[0].cells, cell => cell.offsetWidth);
    paper.replaceChildren(...evenBands(places, widths).map(band => paperTable(rows, band)));
  }
  const width = Math.max(...Array.from(paper.children, table => table.offsetWidth));
  document.body.classList.toggle("wide", width > portrait);
  paper.style.zoom = Math.min(1, landscape / width);
});
addEventListener("afterprint", () => $("#paper")?.remove());
