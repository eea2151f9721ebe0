
// The command that lists the records behind a line.

// quoted returns a word as a POSIX shell must be given it. Curly quotes are set apart too, since PowerShell would end the text at one.
function quoted(word) {
  return /^[\w./=:+-]+$/.test(word) ? word : `'${word.replace(/['\u2018-\u201B]/g, `'"$&"'`)}'`;
}

// Pasted into a terminal, a control character would act as a key. The page has some as their pictures.
const control = /[\x00-\x1F\x7F-\x9F\u2400-\u241F]/;

function offerDrill(line) {
  // A total has the leading keys of the last row that it covers.
  const { cells } = lines.findLast(row => row.index <= line.index && row.level === ROW).tr;
  const keys = view.keys.slice(0, line.level);
  const given = keys.filter(key => key.place >= 0 && !/^-|=/.test(key.name))
    .map(({ name, place }) => `${name}=${cells[place].dataset.key ?? cells[place].textContent}`)
    .filter(word => !control.test(word));
  $("dialog pre").textContent = [...view.drill, ...given].map(quoted).join(" ");
  $(".wider").hidden = given.length === keys.length && !view.wider;
  $(".copy").textContent = "Copy";
  $("dialog").showModal();
}

// A browser has no clipboard for a page that came by plain HTTP. A click on the command selects it.
$(".copy").hidden = !navigator.clipboard;
$(".copy").addEventListener("click", async () => {
  await navigator.clipboard.writeText($("dialog pre").textContent);
  $(".copy").textContent = "Copied";
});
