import { randomBytes } from "node:crypto";
import { deflateSync } from "node:zlib";
import { checkSample, editor, expect, field, paste, press, rules, test } from "./site.js";

test("drafts survive a reload, valid or not", async ({ page }) => {
  await page.goto("./");
  await field(page, "Name").fill("Half Typed");
  await press(page, "Check");
  await paste(page, "a: [");
  await expect(rules(page)).toHaveText(["syntax"]);
  await page.reload();
  await expect(editor(page)).toHaveText("a: [");
  await press(page, "Create");
  await expect(field(page, "Name")).toHaveValue("Half Typed");
});

test("a link opens what was shared, beside the reader's own draft", async ({ page, site }) => {
  await page.goto("./");
  await field(page, "Name").fill("shared");
  await press(page, "Share");
  const link = await field(page, "Link").inputValue();
  expect(link).toContain(`${site.url}#share=1.`);
  await press(page, "Close");
  await field(page, "Name").fill("mine");

  await page.goto("about:blank");
  await page.goto(link);
  await expect(field(page, "Name")).toHaveValue("shared");
  await field(page, "Name").fill("shared-and-edited");
  await page.reload();
  await expect(field(page, "Name")).toHaveValue("shared-and-edited");
  await press(page, "Back to my draft");
  await expect(field(page, "Name")).toHaveValue("mine");

  await page.goto(link);
  await press(page, "Keep in my draft");
  await page.reload();
  await expect(field(page, "Name")).toHaveValue("shared");
  await expect(page.locator(".banner")).toHaveCount(0);
});

test("there is no link to a secret before a warning", async ({ page }) => {
  await checkSample(page, (text) => text.replace(/LOG_LEVEL.*/, "DB_PASSWORD: hunter2"));
  await press(page, "Share");
  await expect(page.getByRole("dialog")).toContainText("manifests.yaml looks like a secret");
  await expect(field(page, "Link")).toHaveCount(0);
  await press(page, "Share anyway");
  await expect(field(page, "Link")).toHaveValue(/#share=/);
});

test("a draft that is too large gets no link", async ({ page }) => {
  await checkSample(page, (text) => text + randomBytes(60_000).toString("hex").replace(/.{80}/g, "# $&\n"));
  await press(page, "Share");
  await expect(page.getByRole("dialog")).toContainText("too large for a link");
});

test("a bad link gives a message and keeps the draft", async ({ page }) => {
  await page.goto("./");
  await field(page, "Name").fill("mine");
  const links = {
    "share=1.AAAA": "is damaged",
    "share=2.AAAA": "another version",
    [`share=1.${"A".repeat(70_000)}`]: "too large",
    [`share=1.${deflateSync(Buffer.alloc(8 << 20)).toString("base64url")}`]: "too large",
    "example=no-such-rule": "names a rule",
  };
  for (const [fragment, message] of Object.entries(links)) {
    await page.goto(`./#${fragment}`);
    await expect(page.getByRole("alert")).toContainText(message);
    await expect(field(page, "Name")).toHaveValue("mine");
    await press(page, "Dismiss");
  }
});

test("without storage, the page says so and goes on working", async ({ page }) => {
  await page.addInitScript(() => {
    const get = (): never => {
      throw new DOMException("denied", "SecurityError");
    };
    for (const name of ["localStorage", "sessionStorage"]) Object.defineProperty(window, name, { get });
  });
  await page.goto("./");
  await expect(page.getByRole("alert")).toContainText("not letting the page store");
  await field(page, "Name").fill("mine");
  await press(page, "Theme", "Check", "Create");
  await expect(field(page, "Name")).toHaveValue("mine");
});
