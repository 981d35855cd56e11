// What `./dev run` serves first, which is not optimised. tests/first-run.sh starts it, and gives its address.

import { test } from "@playwright/test";
import { checkSample, expect, press, rules } from "./site.js";

test.use({ baseURL: process.env.PLAYGROUND });

test("the first playground checks a file, and leads to the manual", async ({ page }) => {
  await checkSample(page, (text) => text.replace("agents-sa", "default"));
  await expect(rules(page)).toHaveText(["service-account"]);
  await press(page, "Docs");
  await expect(page.getByRole("heading", { name: "I ship an agent" })).toBeVisible();
});
