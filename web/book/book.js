// Links the manual to the playground, and starts the live example on the page that has one.
{
  // mdBook copies this file to docs/web/book/.
  const site = new URL("../../../", /** @type {HTMLScriptElement} */ (document.currentScript).src);
  const link = { href: new URL("index.html", site).href, textContent: "Playground", className: "playground-link" };
  document.querySelector(".right-buttons")?.append(Object.assign(document.createElement("a"), link));

  if (document.getElementById("live-example")) void import(new URL("live.js", site).href);

  // mdBook's menu button is a label that has a button's attributes, and not its role.
  document.getElementById("mdbook-sidebar-toggle")?.setAttribute("role", "button");

  // What scrolls must be reachable by keyboard.
  for (const block of document.querySelectorAll("pre > code, .table-wrapper")) block.setAttribute("tabindex", "0");
}
