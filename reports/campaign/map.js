// Lets the reader choose what the map and the shares show, and links each plotted point to its well.
// Without this script both show what needs action.
(() => {
  // Past this many points, a plot finds the well under the pointer and has no link for each.
  const MOST_LINKS = 1500, REACH_PX = 16, OVERLAP_PX = { mouse: 2, touch: 7 };
  const data = JSON.parse(document.getElementById("map-data").textContent);
  const number = new Intl.NumberFormat(document.documentElement.lang, { numberingSystem: "latn" }).format;
  const byId = id => document.getElementById(id);

  function made(node, attributes, children) {
    Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
    children.flat().filter(Boolean).forEach(child => node.append(child));
    return node;
  }
  const html = (tag, attributes, ...children) => made(document.createElement(tag), attributes, children);
  const svg = (tag, attributes, ...children) =>
    made(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
  const shape = (mark, x, y, width) =>
    `M${mark.outline.map(([dx, dy]) => [(x + dx * width).toFixed(1), (y + dy * width).toFixed(1)]).join(" ")}Z`;
  const icon = mark => svg("svg", { viewBox: "-8 -8 16 16", "aria-hidden": true },
    svg("path", { d: shape(mark, 0, 0, 11), fill: mark.colour }));
  const markOf = (view, well) => data.keys[view.key][view.wells[well]];
  const wellLink = well => data.links?.[well] ?? `#well-${well}`;

  // Lays a sheet over a plot's picture, on which its points lead to their wells.
  function linked(figure, plot, currentView) {
    const sheet = svg("svg", { viewBox: `0 0 1000 ${plot.height}`, "aria-hidden": true });
    const tip = html("span", { class: "tip", hidden: "" }), near = figure.querySelector(".near");
    figure.querySelector(".plot").append(sheet, tip);
    const described = well => [html("bdi", {}, (data.names ?? wellNames)[well]), " · ", markOf(currentView(), well).name];
    if (data.linked && plot.wells.length <= MOST_LINKS) {
      sheet.append(...plot.wells.map((well, point) => svg("a", { href: wellLink(well), tabindex: -1 },
        svg("circle", { cx: plot.x[point], cy: plot.y[point], r: plot.point_width / 2 }))).reverse());
    }

    // The well nearest to the pointer, and those that cannot be told apart from it there.
    function wellsAt(event) {
      const box = sheet.getBoundingClientRect(), px = box.width / 1000;
      const x = (event.clientX - box.left) / px, y = (event.clientY - box.top) / px;
      const distances = plot.x.map((across, point) => px * Math.hypot(across - x, plot.y[point] - y));
      const nearest = distances.reduce((a, b) => Math.min(a, b));
      const reach = nearest > REACH_PX ? -1 : nearest + (OVERLAP_PX[event.pointerType] ?? OVERLAP_PX.touch);
      const { wells } = currentView();
      return [...new Set(plot.wells.filter((_, point) => distances[point] <= reach))]
        .sort((a, b) => wells[a] - wells[b] || a - b);
    }
    sheet.onpointermove = event => {
      const wells = wellsAt(event);
      tip.hidden = !wells.length || event.pointerType === "touch";
      sheet.style.cursor = wells.length ? "pointer" : "";
      if (wells.length) tip.replaceChildren(...described(wells[0]), " ", wells.length > 1 ? html("bdi", {}, `(+${number(wells.length - 1)})`) : "");
    };
    sheet.onpointerleave = () => { tip.hidden = true; };
    sheet.onclick = event => {
      const wells = wellsAt(event);
      near.hidden = true;
      if (!wells.length) return;
      event.preventDefault();
      if (wells.length === 1 && data.linked) return location.assign(wellLink(wells[0]));
      near.lastElementChild.replaceChildren(...wells.map(well =>
        html("li", {}, icon(markOf(currentView(), well)), html(data.linked ? "a" : "span", { href: wellLink(well) }, described(well)))));
      near.hidden = false;
      near.scrollIntoView({ block: "nearest" });
    };
    return sheet;
  }

  function drawMap(view) {
    const plot = data.plots.map, marks = data.keys[view.key], isFirst = view === data.views[0];
    const paths = marks.map(() => []), counts = marks.map(() => 0);
    plot.wells.forEach((well, point) => {
      const place = view.wells[well];
      if (!isFirst) paths[place].push(shape(marks[place], plot.x[point], plot.y[point], plot.point_width));
      counts[place] += 1;
    });
    // The worst are drawn last, so that nothing covers them.
    points.replaceChildren(...marks.map((mark, place) =>
      svg("path", { d: paths[place].join(""), fill: mark.colour, "stroke-width": plot.point_width / 9 })).reverse());
    const off = marks.map((_, place) => data.unmapped.filter(well => view.wells[well] === String(place)).length);
    byId("map-key").replaceChildren(...marks.flatMap((mark, place) => counts[place] + off[place] ? html("li", {},
      icon(mark), html("span", {}, `${mark.name} `, html("b", {}, number(counts[place])), " ",
        off[place] && html("small", {}, `(${data.off.replace("{count}", number(off[place]))})`))) : []));
    image.src = isFirst ? first.src : data.empty;
    image.alt = isFirst ? first.alt : view.caption;
    byId("map-caption").textContent = view.caption;
    byId("map-numbers").hidden = !isFirst;
    byId("map").querySelector(".near").hidden = true;
  }

  function drawShares(view) {
    const marks = data.keys[view.key];
    function bar([campaign, ...counts]) {
      const total = counts.reduce((a, b) => a + b);
      const said = counts.map((count, place) => count && `${marks[place].name} ${number(count)}`);
      const parts = counts.map((count, place) => {
        const { colour, ink, sign } = marks[place], pct = 100 * count / total;
        return count && html("span", { style: `flex-grow:${count};background:${colour};color:${ink}`, title: said[place] },
          pct >= 3.5 && sign, pct >= 15 && ` ${Math.round(pct)}`);
      });
      return [html("bdi", {}, campaign), html("div", { role: "img", "aria-label": said.filter(Boolean).join("; ") }, parts)];
    }
    const used = marks.filter((_, place) => view.shares.some(row => row[place + 1]));
    byId("share-bars").replaceChildren(
      html("p", {}, html("b", {}, view.name), " ", html("small", {}, data.axis)),
      html("div", { class: "shares" }, view.shares.flatMap(bar)),
      html("ul", { class: "key" }, used.map(mark => html("li", {}, icon(mark), mark.name))));
  }

  const chooser = byId("map-view");
  for (const view of data.views) {
    if (view.group && chooser.lastElementChild.getAttribute("label") !== view.group) chooser.append(html("optgroup", { label: view.group }));
    (view.group ? chooser.lastElementChild : chooser).append(new Option(view.name, view.code));
  }
  const chosen = () => data.views[chooser.selectedIndex];
  const image = byId("map")?.querySelector("img"), first = image && { src: image.src, alt: image.alt };
  const points = svg("g", {});
  for (const [id, plot] of Object.entries(data.plots)) {
    const sheet = linked(byId(id), plot, id === "map" ? chosen : () => data.views[0]);
    if (id === "map") sheet.prepend(points);
  }
  function draw() {
    if (image) drawMap(chosen());
    if (byId("share-bars")) drawShares(chosen());
  }
  choices.keep(chooser);
  chooser.addEventListener("input", draw);
  draw();
})();
