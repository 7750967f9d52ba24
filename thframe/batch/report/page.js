"use strict";
// A user's text only ever enters the page as a text node, by `append`.
const PAGE = 48, MOST_BARS = 40, MOST_GROUPS = 1536, MOST_CHANNELS = 8;
const find = (selector) => document.querySelector(selector);
const data = JSON.parse(find("#data").textContent), cards = data.cards;

function element(tag, attributes, ...children) {
  const isDrawn = ["svg", "rect", "line", "polyline", "text"].includes(tag);
  const made = isDrawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.flat().filter(Boolean));
  return made;
}

const digits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }), wholes = new Intl.NumberFormat("en");
const number = (x) => (Math.abs(x) >= 100 ? wholes.format(Math.round(x)) : digits.format(x));
const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const unit = (name) => name.replace(/^um/, "µm").replace(/2$/, "²").replace(/3$/, "³");
const sum = (values) => values.reduce((a, b) => a + b, 0);
const most = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const least = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
const known = (some, key) => some.map((card) => card[key]).filter((value) => value !== undefined);

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return [...groups];
}

// Charts

function roundStep(wanted, smallest = 0) {
  const power = 10 ** Math.floor(Math.log10(wanted || 1));
  return Math.max([1, 2, 5, 10].map((n) => n * power).find((step) => step >= wanted), smallest);
}

function evenTicks(low, high, smallest) {
  const step = roundStep((high - low) / 6, smallest), ticks = [];
  for (let n = Math.ceil(low / step); n * step <= high; n++) ticks.push([n * step, number(n * step)]);
  return ticks;
}

// `draw` gets functions from values to positions. A tick is a value and its label.
function chart(caption, [low, high], ticks, top, isSmall, draw) {
  const [width, height] = isSmall ? [300, 76] : [420, 160], left = 16 + 6 * number(top).length;
  const x = (value) => left + ((value - low) / (high - low || 1)) * (width - left - 16);
  const y = (value) => height - 18 - (value / (top || 1)) * (height - 26);
  const levels = [...new Set([0, top])].flatMap((value) => [
    element("line", { x1: left, x2: width - 16, y1: y(value), y2: y(value) }),
    element("text", { x: left - 5, y: y(value) + 4, "text-anchor": "end" }, number(value)),
  ]);
  const marks = ticks.flatMap(([value, label]) => [
    element("line", { x1: x(value), x2: x(value), y1: y(top), y2: y(0) + 3 }),
    element("text", { x: x(value), y: height - 3, "text-anchor": "middle" }, label),
  ]);
  const drawing = element("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": caption }, levels, marks, draw(x, y));
  return element("figure", {}, element("figcaption", {}, caption), drawing);
}

// `bins` pairs each bin's number with its count. Bin n spans n to n + 1 times `width`.
function bars(caption, bins, width, ticksOver, isSmall, span = bins.map(([n]) => n)) {
  const range = [least(span) * width, (most(span) + 1) * width];
  return chart(caption, range, ticksOver(...range), most(bins.map(([, count]) => count)), isSmall, (x, y) =>
    bins.map(([n, count]) => {
      const across = { x: x(n * width), width: 0.9 * (x(width) - x(0)) };
      const height = Math.max(y(0) - y(count), 1);
      return element("rect", { ...across, y: y(0) - height, height, "data-count": count });
    }));
}

const binned = (pairs, width) =>
  grouped(pairs, ([value]) => Math.floor(value / width)).map(([n, some]) => [n, sum(some.map(([, count]) => count))]);

function histogram(caption, values, smallest) {
  const width = roundStep((most(values) - least(values)) / MOST_BARS, smallest);
  const bins = binned(values.map((value) => [value, 1]), width);
  return bars(caption, bins, width, (low, high) => evenTicks(low, high, smallest), false);
}

function logTicks(low, high) {
  const [from, to] = [low, high].map((bin) => 2 ** (bin / data.binsPerOctave));
  const placed = (values) => values.map((value) => [Math.log2(value) * data.binsPerOctave, number(value)]);
  if (to / from < 5) return placed(evenTicks(from, to, 0).map(([value]) => value));
  const values = [];
  for (let power = Math.floor(Math.log10(from)); 10 ** power <= to; power++)
    values.push(...(to / from > 300 ? [1] : [1, 2, 5]).map((n) => n * 10 ** power));
  return placed(values.filter((value) => from <= value && value <= to));
}

// All charts of one channel and unit share an axis, so that images can be compared.
const sizeKey = (card) => JSON.stringify([card.channel, card.figures.unit]);
const allSizes = new Map(
  grouped(cards.filter((card) => card.figures.sizes?.length), sizeKey)
    .map(([key, some]) => [key, binned(some.flatMap((card) => card.figures.sizes), 1)]));

function sizes(caption, pairs, all, isSmall) {
  const ends = [least(all.map(([n]) => n)), most(all.map(([n]) => n))];
  const width = Math.ceil((ends[1] - ends[0] + 1) / MOST_BARS);
  return bars(caption, binned(pairs, width), width, logTicks, isSmall, ends.map((n) => Math.floor(n / width)));
}

function curve(caption, values, isSmall) {
  const last = values.length - 1;
  return chart(caption, [0, last], evenTicks(0, last, 1), most(values), isSmall, (x, y) =>
    element("polyline", { points: values.map((value, frame) => `${x(frame)},${y(value)}`).join(" ") }));
}

const curves = ({ counts, areas, area_unit, step }, isSmall) =>
  counts ? [curve(`Objects in each ${step}`, counts, isSmall), curve(`Foreground in each ${step}, ${unit(area_unit)}`, areas, isSmall)] : [];

// The batch as a whole

function showTotals() {
  const failed = cards.filter((card) => card.error).length, unusual = cards.filter((card) => card.doubts.length).length;
  const counts = known(cards, "count");
  document.title = `${data.title} · thframe run`;
  find("h1").append(data.title);
  find("#totals").append(
    counted(cards.length, "image"), counts.length ? `, ${counted(sum(counts), "object")}` : "", " · ",
    element("span", { class: failed ? "error" : "" }, `${number(failed)} failed`), " · ",
    element("span", { class: unusual ? "doubt" : "" }, `${number(unusual)} unusual`));
  const linked = cards.filter((card) => card.overlay && !card.picture).length;
  find("#footer").append(
    shared && `The inputs are in ${shared}. `,
    linked ? `To stay quick, this page links to ${counted(linked, "overlay")} in its folder. ` : "",
    `Diameters are those of a circle or sphere of the object's size. thframe ${data.version}`);
}

function showCharts() {
  const good = cards.filter((card) => !card.error);
  for (const [channel, some] of grouped(good, (card) => card.channel).slice(0, MOST_CHANNELS)) {
    const of = channel && `, channel ${channel}`, counts = known(some, "count"), fractions = known(some, "fraction");
    const measured = grouped(some.filter((card) => card.figures.sizes?.length), sizeKey);
    find("#charts").append(...[
      ...measured.map(([key, [card]]) =>
        sizes(`Objects by diameter, ${unit(card.figures.unit)}${of}`, allSizes.get(key), allSizes.get(key), false)),
      counts.length > 1 && histogram(`Images by count of objects${of}`, counts, 1),
      fractions.length > 1 && histogram(`Images by foreground, %${of}`, fractions.map((f) => 100 * f), 0.001),
      ...(some.length === 1 ? curves(some[0].figures, false) : []),
    ].filter(Boolean));
  }
}

const byName = new Intl.Collator("en", { numeric: true }).compare;

function showGroups() {
  const hasChannels = new Set(cards.filter((card) => !card.error).map((card) => card.channel)).size > 1;
  for (const column of new Set(cards.flatMap((card) => Object.keys(card.columns)))) {
    const named = cards.filter((card) => Object.hasOwn(card.columns, column) && !card.error);
    const groups = grouped(named, (card) => card.columns[column] + (hasChannels ? `, channel ${card.channel}` : ""));
    if (!groups.length || groups.length > MOST_GROUPS) continue;
    const row = (tag, cells) => element("tr", {}, cells.map((cell) => element(tag, {}, cell)));
    const mean = (values, factor) => (values.length ? number((factor * sum(values)) / values.length) : "–");
    const rows = groups.sort(([a], [b]) => byName(a, b)).map(([value, some]) => {
      const counts = known(some, "count");
      return row("td", [value, number(some.length), mean(counts, counts.length), mean(counts, 1), mean(known(some, "fraction"), 100)]);
    });
    const table = element("table", {}, row("th", [column, "Images", "Objects", "Objects per image", "Foreground, %"]), rows);
    find("#groups").append(element("details", {}, element("summary", {}, `By ${column}`), element("div", {}, table)));
  }
}

// The images

// The folders that all inputs share would only lengthen each title.
const shared = cards.reduce((start, { input }) => {
  while (!input.startsWith(start)) start = start.replace(/[^/\\]*.$/s, "");
  return start;
}, cards[0]?.input.replace(/[^/\\]*$/, "") ?? "");
const titleOf = (card) => card.input.slice(shared.length) + (card.channel && ` · channel ${card.channel}`);

function picture(card) {
  if (!card.picture) {
    const link = card.overlay && element("a", { href: card.overlay }, "Open the overlay");
    return !card.error && element("div", { class: "empty" }, link || "No overlay");
  }
  const image = element("img", { src: `data:image/jpeg;base64,${card.picture}`, alt: "Overlay", tabindex: 0 });
  image.onclick = () => {
    find("dialog").replaceChildren(element("h3", {}, titleOf(card)), image.cloneNode());
    find("dialog").showModal();
  };
  image.onkeyup = (event) => event.key === " " && image.click();
  return image;
}

function article(card) {
  const { figures } = card, line = (kind, text) => text && element("p", { class: kind }, text);
  const findings = [
    card.count !== undefined && counted(card.count, "object") + (figures.counts ? ` in ${counted(figures.counts.length, figures.step)}` : ""),
    card.fraction !== undefined && `${number(100 * card.fraction)}% foreground`,
    figures.diameter && `median diameter ${number(figures.diameter)} ${unit(figures.unit)}`,
  ];
  const details = [
    ...Object.entries(card.columns).map((pair) => pair.join(" ")),
    card.threshold !== undefined && `threshold ${number(card.threshold)} ${card.units}`.trim(),
    figures.plane, ...card.notes,
  ];
  return element("article", { class: card.error ? "failed" : card.doubts.length ? "unusual" : "" },
    element("h3", {}, titleOf(card)), picture(card),
    line("error", card.error), card.doubts.map((doubt) => line("doubt", doubt)),
    line("", findings.filter(Boolean).join(" · ")), line("note", details.filter(Boolean).join(" · ")),
    figures.sizes?.length && sizes(`Objects by diameter, ${unit(figures.unit)}`, figures.sizes, allSizes.get(sizeKey(card)), true),
    curves(figures, true));
}

const ORDERS = {
  "Failed and unusual first": () => 0,
  "By name": (a, b) => byName(a.input, b.input),
  "Most objects first": (a, b) => (b.count ?? -1) - (a.count ?? -1),
  "Fewest objects first": (a, b) => (a.count ?? Number.MAX_VALUE) - (b.count ?? Number.MAX_VALUE),
  "Most foreground first": (a, b) => (b.fraction ?? -1) - (a.fraction ?? -1),
};
let chosen = cards, first = 0;

function showPage(start) {
  first = start;
  const some = chosen.slice(first, first + PAGE);
  find("#cards").replaceChildren(...some.map(article));
  find("#shown").textContent = some.length ? `${number(first + 1)}–${number(first + some.length)} of ${number(chosen.length)}` : "None";
  find("#previous").disabled = !first;
  find("#next").disabled = first + PAGE >= chosen.length;
}

function turn(pages) {
  showPage(first + pages * PAGE);
  scrollTo(0, Math.min(scrollY, find("#cards").offsetTop - find("nav").offsetHeight));
}

function choose() {
  const wanted = find("#search").value.toLowerCase();
  chosen = cards.filter((card) => titleOf(card).toLowerCase().includes(wanted)).sort(ORDERS[find("#order").value]);
  showPage(0);
}

find("#order").append(...Object.keys(ORDERS).map((name) => element("option", {}, name)));
find("#order").onchange = find("#search").oninput = choose;
find("#previous").onclick = () => turn(-1);
find("#next").onclick = () => turn(1);
find("dialog").onclick = () => find("dialog").close();
showTotals();
showCharts();
showGroups();
find("section").hidden = !find("section figure, section details");
showPage(0);
