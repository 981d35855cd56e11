// The site with a platform's `plimsoll.yaml` beside it.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { button, copied, editor, expect, field, file, paste, plimsoll, press, root, rules, test } from "./site.js";
import { verdict, write } from "./site.js";

const PLATFORM = `
namespace: bots
serviceAccount: bots-sa
healthPath: /healthz
allowedModels: [small-model]
secretKeys: [own-key]
rules: {labels: "off", probes: warning}
traits:
  size:
    standard: {probes: {liveness: {initialDelaySeconds: 77}}}
    huge: {description: For indexing, resources: {requests: {cpu: "4", memory: 8Gi}, limits: {cpu: "8", memory: 16Gi}}}
customRules:
  few-replicas:
    why: Nodes are <b>dear</b>.
    require: {workload.spec.replicas: {maximum: 3}}
`;

test.beforeEach(({ site }) => {
  site.profile = PLATFORM;
});

test("the first form, the sample and the pipeline fit the profile", async ({ page }) => {
  await page.goto("./");
  await expect(button(page, "This site's profile")).toBeVisible();
  await expect(verdict(page)).toHaveText("Meets the standard");
  await expect(file(page, "k8s/configmap.yaml")).toContainText("small-model");
  await press(page, "Pipeline");
  await expect(editor(page)).toContainText("small-model");
  await expect(verdict(page)).toHaveText("Meets the standard");
  await press(page, "Check", "Try an example");
  await expect(rules(page)).toHaveText(["self-url"]);
});

test("a rule's example leaves the profile in force", async ({ page }) => {
  await page.goto("./#example=probes");
  await expect(page.locator(".note")).toHaveText([/warning.*probes.*\/healthz/]);
  await page.goto("./#example=image-registry");
  await expect(rules(page)).toHaveText(["image-registry"]);
  await expect(verdict(page)).toContainText("This file is under plimsoll.yaml");
  await press(page, "Create");
  await expect(button(page, "This site's profile")).toBeVisible();
  await expect(file(page, "k8s/deployment.yaml")).toContainText("bots-sa");
});

test("a link that is kept follows the site's profile as that changes, unless the reader chooses", async ({
  page,
  site,
}) => {
  const share = async (): Promise<string> => {
    await press(page, "Share");
    const link = await field(page, "Link").inputValue();
    await press(page, "Close");
    return link;
  };
  await page.goto("./");
  await page.goto(await share());
  await press(page, "Keep this draft");
  site.profile = "serviceAccount: later-sa";
  await page.reload();
  await expect(file(page, "k8s/deployment.yaml")).toContainText("later-sa");

  await press(page, "Profile");
  await paste(page, "serviceAccount: my-sa");
  await press(page, "Create");
  await expect(button(page, "Your own profile")).toBeVisible();
  await page.goto(await share());
  await expect(file(page, "k8s/deployment.yaml")).toContainText("later-sa");
  await press(page, "Use the link's profile");
  await expect(file(page, "k8s/deployment.yaml")).toContainText("my-sa");
});

test("the manual is generated from the profile where it is about the platform, and says so", async ({ page }) => {
  const main = page.locator("main");
  const open = async (name: string, note = "generated from this site's profile"): Promise<void> => {
    await page.goto(`docs/${name}.html`);
    await expect(page.getByRole("note")).toContainText(note);
    await expect(main.locator("[data-platform], [data-rule], [data-rules]", { hasText: "agents-sa" })).toHaveCount(0);
  };
  await open("standard");
  await expect(main).toContainText(/Pods run as bots-sa.*get \/healthz on/s);
  await open("rules/probes");
  await expect(main).toContainText("Level on this platform: warning");
  await expect(main.locator("pre")).toHaveText([/path: \/health\s*$/, /path: \/healthz\s*$/]);
  await open("rules/service-account");
  await open("sizing");
  await expect(page.getByRole("row", { name: /huge/ })).toContainText("4 / 88Gi / 16GiFor indexing");
  await expect(page.getByRole("row", { name: /liveness/ })).toContainText("77 s");
  await open("rules/index");
  await expect(page.getByRole("row", { name: /^labels/ })).toContainText("labelsoff");
  await expect(main).toContainText(/custom\/few-replicas.*Nodes are <b>dear<\/b>.*workload.spec.replicas must/s);
  await open("embedding", "plimsoll's defaults");
  await expect(page.locator("#live-example pre")).toContainText("bots-sa");
  await open("reference/profile", "plimsoll's defaults");
  await expect(main).toContainText("Default: agents-sa");
  await open("ci", "plimsoll's defaults");
  await expect(main.locator("code", { hasText: /^agents$/ }).first()).toBeVisible();
});

test("the search finds the platform's own rules", async ({ page }) => {
  await page.goto("docs/index.html?search=nodes%20dear");
  await page.getByRole("link", { name: "This platform's rule custom/few-replicas" }).click();
  await expect(page.getByRole("heading", { name: "custom/few-replicas" })).toBeInViewport();
});

const OWN_RULES = readFileSync(join(root, "examples/own-rules/plimsoll.yaml"), "utf8");

for (const [name, profile] of Object.entries({
  names: PLATFORM,
  rules: OWN_RULES,
  environments: "defaults: {environments: {dev: {size: small}}}",
})) {
  test(`the tutorial passes under a profile with its own ${name}`, async ({ page, site, scratch }) => {
    site.profile = profile;
    await page.goto("docs/first-agent.html");
    await expect(page.getByRole("note")).toContainText("generated");
    const code = async (part: string): Promise<string> =>
      (await page.locator(`[data-platform=${part}] pre`).textContent()) ?? "";
    write(scratch, { "plimsoll.yaml": profile, "agent.yaml": await code("first-agent") });
    const commands = (await code("first-render")).trim().split("\n");
    expect(commands).toHaveLength(2);
    for (const command of commands) {
      const { status, stdout, stderr } = plimsoll(command.split(" ").slice(1), scratch);
      expect(status, stdout + stderr).toBe(0);
    }
  });
}

test("a rule of the platform's own leaves the profile in force for the examples and the first form", async ({
  page,
  site,
}) => {
  site.profile = OWN_RULES;
  await page.goto("./");
  await expect(button(page, "Download zip")).toBeEnabled();
  for (const id of ["self-url", "probes", "service-account", "inline-env"]) {
    await page.goto(`./#example=${id}`);
    await expect(rules(page).filter({ hasText: id })).toBeVisible();
    await expect(verdict(page)).not.toContainText("This file is under");
  }
});

test("the form does not pass on a value that its preset made up", async ({ page, site }) => {
  site.profile = "customRules: {owner: {why: Alerts go there., require: {podMetadata.labels.team: {pattern: .}}}}";
  await page.goto("./");
  await expect(page.locator(".note.warning")).toContainText("example is made up");
  await expect(verdict(page)).not.toContainText("Meets the standard");
  await page.locator(".note.warning .place").click();
  await field(page, "Object labels 1: Value").fill("search");
  await expect(verdict(page)).toContainText("Meets the standard");
});

test("the next steps make the namespace that the agent is in", async ({ page, site }) => {
  site.profile = "{identity: {provider: none}, secrets: {provider: kubernetes}, namespaces: {factory: {}}}";
  await page.goto("./");
  await press(page, "Own namespace", "Next steps");
  await expect(page.locator(".steps")).toContainText("kubectl create namespace factory");
});

test("the tutorial keeps its steps under a rule that no sample can meet", async ({ page, site }) => {
  site.profile = "customRules: {a: {why: b, require: {workload.metadata.labels.cost: {pattern: '^cc-[0-9]+$'}}}}";
  await page.goto("docs/first-agent.html");
  await expect(page.locator("[data-platform=first-agent]")).toContainText("more than a sample can guess");
  await expect(page.locator("[data-platform=first-apply]")).toContainText("rollout status");
});

test("a token in the site's profile is in no download", async ({ page, site }) => {
  site.profile = `namespace: ai # ${["ghp", "_u8Kq2LmZ7xW4nR9tB1vC6yH3jD5fG0sA8eP2"].join("")}`;
  await page.goto("./");
  await expect(button(page, "Profile has errors")).toBeVisible();
  await expect(button(page, "Download zip")).toBeDisabled();
  await page.goto("docs/first-agent.html");
  await expect(page.getByRole("note")).toContainText("could not be used");
  await expect(page.locator("main")).not.toContainText(/ghp_|Download plimsoll.yaml/);
});

test("a finding of the platform's own links to its text in the manual", async ({ page }) => {
  await page.goto("./");
  await press(page, "Edit in Check");
  const text = await copied(page, "decomposer/k8s/deployment.yaml");
  await paste(page, text.replace("replicas: 1", "replicas: 9"));
  await page.goto((await rules(page).filter({ hasText: "custom/" }).getAttribute("href")) ?? "");
  await expect(page.getByRole("heading", { name: "custom/few-replicas" })).toBeInViewport();
});

for (const [status, reason] of [
  [403, "answered 403"],
  [500, "answered 500"],
  [undefined, "no answer came"],
] as const) {
  test(`a profile is not taken for none when ${reason}`, async ({ page }) => {
    await page.route("**/plimsoll.yaml", (route) => status && route.fulfill({ status }));
    await page.goto("./");
    await expect(page.getByRole("alert")).toContainText(reason);
    await expect(button(page, "Profile unknown")).toBeVisible();
    await expect(verdict(page)).toHaveText("Not checked against the profile");
    await press(page, "Edit in Check");
    await expect(verdict(page)).toContainText("1 agent checked");
    await expect(page.getByText("Every enabled rule passes")).toHaveCount(0);
    await press(page, "Admission");
    await expect(page.locator(".line .badge")).toHaveText(["3 admitted", "Not checked against the profile"]);
    await expect(page.locator(".badge.ok")).toHaveCount(0);
    await page.goto("docs/standard.html");
    await expect(page.getByRole("note")).toContainText(reason);
  });
}
