const $ = (selector) => document.querySelector(selector);
const [main, search, status, more, elsewhere, dialog] = ["main", "input", "output", "#more", "#elsewhere", "dialog"].map($);
const filters = [...document.querySelectorAll("nav button")];
const cards = [...main.children].map((child) => child.content?.firstElementChild ?? child);
let [tag, matching] = ["", []];

// People type without accents, and OCR loses spaces. These letters have no accent to strip.
const BASE_LETTERS = { đ: "d", ł: "l", ø: "o", ß: "ss", ı: "i" };
const plain = (text) =>
  text.toLowerCase().normalize("NFKD").replace(/[đłøßı]/g, (letter) => BASE_LETTERS[letter]).replace(/[\p{M}\s]/gu, "");
const wordsOf = new Map(cards.map((card) => [card, plain(card.dataset.words)]));

function filter() {
  const words = search.value.split(/\s+/).map(plain);
  const hits = cards.filter((card) => words.every((word) => wordsOf.get(card).includes(word)));
  matching = hits.filter((card) => !tag || card.classList.contains(tag));
  for (const button of filters) button.ariaPressed = button.value === tag;
  elsewhere.hidden = !search.value.trim() || hits.length === matching.length;
  elsewhere.firstChild.textContent = `${(hits.length - matching.length).toLocaleString("en")} more under other filters.`;
  main.replaceChildren();
  showMore();
}

function choose(chosen) {
  tag = chosen;
  history.replaceState(null, "", `#${new URLSearchParams({ tag, search: search.value })}`);
  filter();
  scrollTo(0, 0);
}

function showMore(count = SHOWN) {
  for (const card of matching.slice(main.childElementCount, main.childElementCount + count)) main.append(card);
  const [shown, all] = [main.childElementCount, matching.length];
  status.value = all ? `Showing ${shown.toLocaleString("en")} of ${all.toLocaleString("en")}` : "No such page";
  more.hidden = shown === all;
}

// The pictures take turns in one place, where the eye catches what changed.
function enlarge(pictures) {
  const [caption, flip] = [dialog.querySelector("span"), dialog.lastElementChild];
  const show = (index) => {
    Object.assign(flip.firstChild, { src: pictures[index].src, alt: pictures[index].alt });
    caption.textContent = pictures[index].alt + (pictures.length > 1 ? ". Click it, or press Space, to compare." : "");
    flip.onclick = () => show((index + 1) % pictures.length);
  };
  show(0);
  dialog.showModal();
  flip.focus();
}

for (const button of filters) button.onclick = () => choose(button.value);
search.oninput = () => choose(tag);
elsewhere.lastChild.onclick = () => choose("");
more.onclick = () => showMore();
main.onclick = ({ target }) => target.closest("button") && enlarge(target.closest("button").querySelectorAll("img"));
dialog.onclick = ({ target }) => target === dialog && dialog.close();
addEventListener("beforeprint", () => showMore(Infinity));

const saved = new URLSearchParams(location.hash.slice(1));
tag = filters.find((button) => button.value === saved.get("tag"))?.value ?? "";
search.value = saved.get("search") ?? "";
filter();
new IntersectionObserver(([end]) => end.isIntersecting && showMore(), { rootMargin: "800px" }).observe(more);
new ResizeObserver(() => (document.documentElement.style.scrollPaddingTop = `${$("nav").offsetHeight + 8}px`)).observe($("nav"));
