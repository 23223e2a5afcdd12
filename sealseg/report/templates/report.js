const [main, search, status, more] = ["main", "input", "output", "#more"].map((s) => document.querySelector(s));
const filters = [...document.querySelectorAll("nav button")];
const cards = [...main.children].map((child) => child.content?.firstElementChild ?? child);
let matching = [];

function filter() {
  const tag = filters.find((button) => button.ariaPressed === "true").value;
  const words = search.value.trim().toLowerCase();
  matching = cards.filter(
    (card) => (!tag || card.classList.contains(tag)) && card.dataset.words.toLowerCase().includes(words),
  );
  main.replaceChildren();
  showMore();
}

function showMore() {
  main.append(...matching.slice(main.childElementCount, main.childElementCount + SHOWN));
  const [shown, all] = [main.childElementCount, matching.length];
  status.value = all ? `Showing ${shown.toLocaleString("en")} of ${all.toLocaleString("en")}` : "No such page";
  more.hidden = shown === all;
}

for (const pressed of filters) {
  pressed.onclick = () => {
    for (const button of filters) button.ariaPressed = button === pressed;
    filter();
    scrollTo(0, 0);
  };
}
search.oninput = filter;
more.onclick = showMore;
filter();
new IntersectionObserver(([end]) => end.isIntersecting && showMore(), { rootMargin: "800px" }).observe(more);
