// The page is whole without this. It adds the reader's language, the search box, and opening what a link points to.
const root = document.documentElement;
for (const choice of document.querySelectorAll("[name=language]")) {
  choice.addEventListener("change", () => (root.lang = choice.value));
  if ("followReader" in root.dataset && navigator.language.startsWith(choice.value)) choice.click();
}

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const columns = [...document.querySelectorAll(".column")];
const search = document.querySelector(".search input");
function filter() {
  for (const column of columns) {
    const name = column.querySelector(".name").textContent;
    column.hidden = !plain(name).includes(plain(search.value));
  }
}
if (search) {
  search.parentElement.hidden = false;
  search.addEventListener("input", filter);
}

addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  const target = link && document.getElementById(link.hash.slice(1));
  if (target?.matches("details")) Object.assign(target, { open: true, hidden: false });
});
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
