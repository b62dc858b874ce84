// Conveniences only: every page works without them.
(() => {
  const all = selector => [...document.querySelectorAll(selector)];
  all(".scripted:not(#list-unmapped), .tick.all").forEach(part => { part.hidden = false; });

  // Keys go by their place on the keyboard, which is the same in every language.
  addEventListener("keydown", event => {
    if (event.code === "Escape") return document.activeElement.blur();
    const isTyping = event.target.matches("select, input:not([type=radio], [type=checkbox])");
    if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    const code = event.code.replace("Numpad", "Digit");
    const target = all("[data-key]").find(one => one.dataset.key === code);
    if (!target) return;
    event.preventDefault();
    target.click();
    if (target.type === "radio") (target.closest(".choice").querySelector(".details :is(select, input)") ?? target.form.reason).focus();
  });

  for (const box of all("[data-ticks]")) {
    box.onchange = () => all(`input[name=${box.dataset.ticks}]`).forEach(one => { one.checked = box.checked; });
  }

  for (const link of all("[data-header]")) {
    link.onclick = event => {
      event.preventDefault();
      const { header, meaning } = document.querySelector("#change form");
      header.value = link.dataset.header;
      meaning.value = link.dataset.role;
      meaning.focus();
    };
  }

  for (const form of all("form[method=post]")) form.addEventListener("submit", () => form.setAttribute("aria-busy", "true"));
  addEventListener("pageshow", () => all("form[aria-busy]").forEach(form => form.removeAttribute("aria-busy")));

  const drop = document.querySelector(".drop");
  if (!drop) return;
  function send() {
    const { files, dataset } = drop.file, bytes = [...files].reduce((sum, file) => sum + file.size, 0);
    drop.file.setCustomValidity(bytes > Number(dataset.mostBytes) ? dataset.tooLarge : "");
    if (files.length) drop.requestSubmit();
  }
  drop.file.onchange = send;
  // A file that is dropped beside the box would otherwise be opened by the browser.
  ondragover = event => { event.preventDefault(); drop.classList.add("over"); };
  ondragleave = () => drop.classList.remove("over");
  ondrop = event => {
    event.preventDefault();
    drop.classList.remove("over");
    drop.file.files = event.dataTransfer.files;
    send();
  };
})();
