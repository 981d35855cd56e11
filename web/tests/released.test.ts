// What each release stored and shared. The samples are its own output.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { branch, button, editor, expect, field, file, press, root, test, unfold } from "./site.js";

const released = (name: string): string => readFileSync(join(root, "tests/released", name), "utf8").trim();
const KEY = "plimsoll:/team/tools/";

test("a draft of 67ad7cb opens whole, once, with the theme", async ({ page }) => {
  const draft = (JSON.parse(released("67ad7cb/local-storage.json")) as Record<string, string>)["plimsoll:/"] ?? "";
  await page.goto("icon.svg");
  await page.evaluate((items) => Object.assign(localStorage, items), { [KEY]: draft, "plimsoll:theme": "dark" });
  await page.goto("./");
  await expect(field(page, "Name")).toHaveValue("kept-agent");
  await page.goto("about:blank");
  await page.goto("./");
  await expect(file(page, "k8s/deployment.yaml")).toContainText(
    /kept-sa.*azure-openai-api-key.*initialDelaySeconds: 90/s,
  );
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  await press(page, "Check");
  await expect(editor(page)).toContainText("# kept café");
  await press(page, "Pipeline");
  await expect(editor(page)).toContainText("name: review");
  await press(page, "Drafts: My draft");
  await expect(page.locator(".drafts li")).toHaveCount(1);
});

test("a link of 67ad7cb opens", async ({ page }) => {
  await page.goto(`./${released("67ad7cb/share-link.txt")}`);
  await unfold(page, "Probes");
  await expect(field(page, "Name")).toHaveValue("kept-agent");
  await expect(field(page, "Liveness delay")).toHaveValue("90");
  await expect(file(page, "k8s/deployment.yaml")).toContainText("kept-sa");
  await expect(button(page, "Your own profile")).toBeVisible();
});

/** As Playwright records a page's storage. */
interface Recorded {
  localStorage: { name: string; value: string }[];
  indexedDB: {
    version: number;
    stores: {
      name: string;
      keyPathArray: string[];
      indexes: { name: string; keyPath: string }[];
      records: { value: unknown }[];
    }[];
  }[];
}

/** A script for a page. The sample was stored by a site at the top of its host, and `site` is this one's key. */
async function restore({ recorded, site }: { recorded: Recorded; site: string }): Promise<void> {
  for (const { name, value } of recorded.localStorage) localStorage.setItem(name.replace("plimsoll:/", site), value);
  for (const { version, stores } of recorded.indexedDB) {
    const request = indexedDB.open(site, version);
    request.onupgradeneeded = () => {
      for (const { name, keyPathArray, indexes, records } of stores) {
        const store = request.result.createObjectStore(name, { keyPath: keyPathArray });
        for (const index of indexes) store.createIndex(index.name, index.keyPath);
        for (const record of records) store.put(record.value);
      }
    };
    await new Promise((opened) => (request.onsuccess = opened));
    request.result.close();
  }
}

/** The form and the profile that the draft and the link of fa82fd3 both hold. */
async function expectAgentWithEnvironment(page: Page): Promise<void> {
  await expect(field(page, "Name")).toHaveValue("kept-agent");
  await expect(file(page, "agent.yaml")).toContainText(/archivist.*gpt-4o.*azure-openai-api-key.*dev:\s+size: small/s);
  await expect(file(page, "k8s/prod/deployment.yaml")).toContainText("kept-sa");
  await press(page, "Profile");
  await expect(editor(page)).toContainText("serviceAccount: kept-sa # café");
}

test("a draft of fa82fd3, in IndexedDB, opens whole", async ({ page }) => {
  const recorded = JSON.parse(released("fa82fd3/browser-storage.json")) as Recorded;
  await page.goto("icon.svg");
  await page.evaluate(restore, { recorded, site: KEY });
  await page.goto("./");
  await expectAgentWithEnvironment(page);
  await press(page, "Check");
  await branch(page, "kept-agent/k8s/configmap.yaml").click();
  await expect(editor(page)).toContainText("name: kept-agent-config");
  await branch(page, "kept-agent/k8s/deployment.yaml").click();
  await expect(editor(page)).toContainText("kind: Deployment");
});

test("a link of fa82fd3, with an environment, opens whole", async ({ page }) => {
  await page.goto(`./${released("fa82fd3/share-link.txt")}`);
  await expectAgentWithEnvironment(page);
});

test("a stored draft that cannot be read is left where it is", async ({ page }) => {
  await page.goto("icon.svg");
  await page.evaluate((key) => localStorage.setItem(key, '{"version":9}'), KEY);
  await page.goto("./");
  await expect(page.getByRole("alert")).toContainText("another version");
  expect(await page.evaluate((key) => localStorage.getItem(key), KEY)).toBe('{"version":9}');
});
